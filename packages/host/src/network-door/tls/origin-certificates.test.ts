import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { issue } from "./certificates.harness.ts";
import { parseOperatorCertificates } from "./origin-certificates.ts";

const ada = issue("ada");
const AS_PEM = { type: "pkcs8", format: "pem" };
const encrypted = ada.keys.privateKey.export({ ...AS_PEM, cipher: "aes-128-cbc", passphrase: "hunter2" });
const ofAnotherKind = generateKeyPairSync("ed25519").privateKey.export(AS_PEM);

test.each([
  [{ key: encrypted }, "needs a passphrase"],
  [{ key: encrypted, passphrase: "hunter3" }, "does not open with that passphrase"],
  [{ key: issue("bob").key }, "not its certificate's"],
  [{ key: ofAnotherKind }, "not its certificate's"],
  [{}, "has no private key"],
  [{ pfx: "AAAA" }, "PKCS#12 alone"],
  [{ cert: undefined, pfx: "AAAA" }, "neither PEM nor PKCS#12"],
  [{ origin: "https://*.site.test" }, "one https origin"],
  [{ origin: "http://a:hunter3@site.test" }, "one https origin"],
])(
  "a client certificate that cannot be used is refused at once, without its secrets (%#)",
  (given, problem) => {
    const parse = () =>
      parseOperatorCertificates({ clientCertificates: [{ origin: "site.test", cert: ada.cert, ...given }] });
    expect(parse).toThrow(problem);
    expect(parse).not.toThrow(/hunter|MI[GI]/);
  },
);
