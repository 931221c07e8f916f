import { expect, test } from "vitest";
import { said } from "../errors/error.harness.ts";
import { mayBePrivate, refusalToConnect } from "./private-addresses.ts";

const [PUBLIC, OWN] = ["93.184.216.34", "93.184.216.35"];
const refusal = (match, addresses, isOwnPort = false) =>
  said(
    refusalToConnect({
      origin: "https://a.example",
      addresses,
      mayBePrivate: mayBePrivate(match),
      isOwnPort,
      interfaces: () => [OWN],
    }),
  );

test.each(["10.0.0.1", "::ffff:10.0.0.1", OWN, "0x5d.1", "093.184.216.34", "not an address"])(
  "only an origin's full name may lead to %s",
  (address) => {
    expect(refusal("wildcard", [PUBLIC])).toBe("ok");
    expect(refusal("wildcard", [PUBLIC, address])).toMatch(/^ORIGIN_DENIED: .* private address/);
    expect(refusal("exact", [PUBLIC, address])).toBe("ok");
  },
);

test("no name leads to the host's own port on this machine", () => {
  expect(refusal("exact", [PUBLIC, OWN], true)).toMatch(/^ORIGIN_DENIED: .* own port/);
  expect(refusal("exact", [PUBLIC], true)).toBe("ok");
});
