import { constants, generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { describe, expect, test } from "vitest";
import { homeWith, issue, pkcs12, pkcs7, scratch } from "./certificates.harness.ts";
import { listen, post, startDoor } from "../door.harness.ts";
import { parseClientCertificate } from "./origin-certificates.ts";
import { changing, lane, root, serve } from "../trust.harness.ts";

const names = ["site.test", "*.wild.test"];
const stranger = issue("Stranger");
const middle = issue("Middle", { by: root });
const leaf = issue("leaf", { by: root, names });
const below = issue("leaf", { by: middle, names });
const rsa = issue("leaf", { by: root, names, keys: generateKeyPairSync("rsa", { modulusLength: 1024 }) });
const TLS_12 = { maxVersion: "TLSv1.2" };
const RENEGOTIATING = { ...TLS_12, secureOptions: constants.SSL_OP_NO_SESSION_RESUMPTION_ON_RENEGOTIATION };
const PUBLIC_ADDRESS = "93.184.216.34";

describe("as Chromium 156 does", () => {
  const NO_CIPHER = "no cipher, key or certificate";
  const twin = (shape) => issue("Middle", { keys: middle.keys, ...shape });
  test.each([
    [
      "RSA key exchange with CBC and 1024 bits",
      [rsa],
      { ...TLS_12, ciphers: "AES128-SHA:@SECLEVEL=0" },
      "ok",
    ],
    ["unordered and surplus certificates", [below, stranger, root, middle], {}, "ok"],
    ["an expired twin of the issuer", [below, twin({ by: root, days: -1 }), middle], {}, "ok"],
    [
      "an expired cross-signature",
      [leaf, issue("Root", { keys: root.keys, by: stranger, days: -1 })],
      {},
      "ok",
    ],
    ["a cross-signature by a stranger", [below, twin({ by: stranger }), middle], {}, "ok"],
    ["TLS 1.1", [rsa], { minVersion: "TLSv1", maxVersion: "TLSv1.1" }, "neither TLS 1.2 nor 1.3"],
    [
      "only DHE",
      [rsa],
      { ...TLS_12, ciphers: "DHE-RSA-AES128-GCM-SHA256:@SECLEVEL=0", dhparam: "auto" },
      NO_CIPHER,
    ],
    ["ECDSA with CBC", [leaf], { ...TLS_12, ciphers: "ECDHE-ECDSA-AES128-SHA" }, NO_CIPHER],
    ["SHA-1", [issue("leaf", { by: root, names, hash: "sha1" })], {}, "weak key or signature"],
    ["only a common name", [issue("site.test", { by: root, names: [] })], {}, "subject alternative names"],
    ["an expired certificate", [issue("leaf", { by: root, names, days: -1 })], {}, "it has expired"],
    ["an issuer that is no authority", [issue("x", { by: leaf, names }), leaf], {}, "is not trusted"],
  ])("a server with %s", async (_name, chain, options, outcome) => {
    const site = await serve(chain, options);
    expect(await lane()(site.origin)).toEqual(outcome === "ok" ? outcome : expect.stringContaining(outcome));
    expect(site.arrived).toHaveLength(outcome === "ok" ? 1 : 0);
  });

  test("a session is resumed within a lane, never by another, and never after a refusal", async () => {
    const site = await serve([leaf]);
    const [one, other, wary] = [lane(), lane(), lane({ ca: [] })];
    for (const get of [one, one, other, wary, wary]) await get(site.origin);
    expect(site.arrived.map(({ resumed }) => resumed)).toEqual([false, true, false]);
  });

  test("a server that renegotiates to a certificate that is not trusted is dropped", async () => {
    const { context } = createSecureContext(issue("leaf", { by: stranger, names }));
    const site = await serve([leaf], RENEGOTIATING, ({ socket }, response) => {
      // Node 20 has no public way to change the certificate of a connection.
      socket["_handle"].sni_context = context;
      socket.renegotiate({}, () => response.end("ok"));
    });
    const get = lane();
    expect(await get(site.origin)).toContain("not trusted");
    await get(site.origin);
    expect(site.arrived.map(({ resumed }) => resumed)).toEqual([false, false]);
  });
});

describe("roots", () => {
  const [own, lower] = [issue("own", { names }), issue("Lower", { by: middle })];
  test.each([
    ["a trusted root", [leaf], [[root, "C"]], true],
    ["an issuing authority alone", [below], [[middle, "C"]], true],
    [
      "a stored intermediate",
      [below],
      [
        [root, "C"],
        [middle, ""],
      ],
      true,
    ],
    [
      "a root, and a chain out of order",
      [issue("leaf", { by: lower, names }), middle, lower],
      [[root, "C"]],
      true,
    ],
    ["a trusted server", [own], [[own, "P"]], true],
    ["a root that is only stored", [leaf], [[root, ""]], false],
    ["an intermediate that is only stored", [below], [[middle, ""]], false],
    ["a root that is trusted only as a server", [leaf], [[root, "P"]], false],
    [
      "a distrusted intermediate",
      [below, middle],
      [
        [root, "C"],
        [middle, "p"],
      ],
      false,
    ],
    [
      "a distrusted server",
      [leaf],
      [
        [root, "C"],
        [leaf, "p"],
      ],
      false,
    ],
  ])("a user's database with %s", async (_name, chain, held, trusted) => {
    const site = await serve(chain);
    const get = lane({ ca: [], stores: [{ HOME: homeWith(held) }] });
    expect(await get(site.origin)).toMatch(trusted ? /^ok$/ : /is not trusted/);
  });

  test("what the user distrusts is refused even under a usual root", async () => {
    const site = await serve([below, middle]);
    expect(await lane({ stores: [{ HOME: homeWith([[middle, "p"]]) }] })(site.origin)).toContain(
      "distrusted",
    );
  });

  test("what the user distrusts is refused after a sound chain to the same root", async () => {
    const site = await changing([leaf], [below, middle]);
    const HOME = homeWith([
      [root, "C"],
      [middle, "p"],
    ]);
    expect(await lane({ ca: [], stores: [{ HOME }] })(site.origin)).toContain("is not trusted");
    expect(site.arrived).toEqual([]);
  });

  test("what the user distrusts is known by its issuer and serial number", async () => {
    const shape = { by: root, names, keys: leaf.keys, serial: Buffer.from("1") };
    const site = await serve([issue("leaf", shape)]);
    const HOME = homeWith([[issue("leaf", shape), "p"]]);
    expect(await lane({ stores: [{ HOME }] })(site.origin)).toContain("distrusts");
  });

  test("a file of roots may also hold the server's own certificate", async () => {
    const [site, file] = [await serve([leaf]), join(scratch(), "chain.pem")];
    writeFileSync(file, leaf.cert + root.cert);
    expect(await lane({ ca: [], stores: [{ SSL_CERT_FILE: file }] })(site.origin)).toBe("ok");
  });

  test("each place of a user's authorities counts, for that user's lane alone", async () => {
    const [site, folder] = [await serve([leaf]), scratch()];
    writeFileSync(join(folder, "root.pem"), root.cert);
    const held = [[root, "C"]];
    for (const stores of [
      { SSL_CERT_FILE: join(folder, "root.pem") },
      { SSL_CERT_DIR: folder },
      { HOME: homeWith(held, ".local/share/pki") },
      { HOME: homeWith(held, "snap/chromium/current/.pki") },
      { HOME: folder, XDG_DATA_HOME: homeWith(held, "pki") },
    ])
      expect(await lane({ ca: [stranger.cert], stores: [stores] })(site.origin)).toBe("ok");
    const damaged = homeWith([]);
    writeFileSync(join(damaged, ".pki/nssdb/cert9.db"), "no database");
    expect(await lane({ ca: [], stores: [{ HOME: damaged }] })(site.origin)).toContain("is not trusted");
  });

  test("a server's self-signed certificate can be given as an authority, and issues no other", async () => {
    const get = lane({ ca: [own.cert] });
    expect(await get((await serve([own])).origin)).toBe("ok");
    expect(await get((await serve([issue("leaf", { by: own, names })])).origin)).toContain("is not trusted");
  });

  test("an issuing authority can be given alone, and its root is not trusted by that", async () => {
    const get = lane({ ca: [middle.cert] });
    expect(await get((await serve([below])).origin)).toBe("ok");
    expect(await get((await serve([leaf, root])).origin)).toContain("is not trusted");
  });
});

describe("a missing issuer", () => {
  /** A site that leaves out its issuer, and the server at which its certificate says that is. */
  async function missing(answer, { by = middle, host = "issuer.test" } = {}) {
    const asked = [];
    const server = http.createServer((request, response) => {
      asked.push(request.headers);
      if (typeof answer === "function") answer(request, response);
      else response.end(answer);
    });
    const { port } = await listen(server);
    const site = await serve([issue("leaf", { by, names, issuerAt: `http://${host}:${port}/a,b` })]);
    return { ...site, asked, issuerPort: port };
  }

  /** It takes every tunnel to loopback, so that a server can have a public address. */
  async function proxy() {
    const asked = [];
    const server = http.createServer().on("connect", ({ url }, client) => {
      asked.push(url.replace(/:\d+$/, ""));
      const far = net.connect(Number(url.split(":").at(-1)), "127.0.0.1", () =>
        client.write("HTTP/1.1 200 OK\r\n\r\n"),
      );
      client.pipe(far.on("error", () => {})).pipe(client);
    });
    const url = `http://127.0.0.1:${(await listen(server)).port}`;
    return { asked, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
  }

  test.each([
    ["DER", middle.raw],
    ["PEM", middle.cert],
    ["PKCS#7", pkcs7(stranger, middle)],
    [
      "a redirect",
      ({ url }, response) =>
        url === "/b"
          ? response.end(middle.raw)
          : response.writeHead(302, { location: "/b", "set-cookie": "a=1" }).end(),
    ],
  ])("is fetched as %s, with nothing but its address", async (_name, answer) => {
    const site = await missing(answer);
    expect(await lane()(site.origin)).toBe("ok");
    expect(Object.keys(site.asked.at(-1))).toEqual(["host", "connection"]);
  });

  test("is fetched once by each lane, and so is its own missing issuer", async () => {
    const upper = await missing(middle.raw);
    const lower = issue("Lower", { by: middle, issuerAt: `http://issuer.test:${upper.issuerPort}/` });
    const site = await missing(lower.raw, { by: lower });
    const get = lane();
    for (const origin of [site.origin, site.origin, `https://a.wild.test:${site.port}`])
      expect(await get(origin)).toBe("ok");
    expect(await lane()(site.origin)).toBe("ok");
    expect([site.asked.length, upper.asked.length]).toEqual([2, 2]);
  });

  const orphan = issue("Orphan", { by: stranger });
  test.each([
    ["a root", stranger.raw, stranger, 1],
    ["an intermediate of no trusted root", pkcs7(orphan, stranger), orphan, 1],
    ["too large", Buffer.concat([middle.raw, Buffer.alloc(65_536)]), middle, 1],
    ["a loop", (_request, response) => response.writeHead(302, { location: "/" }).end(), middle, 4],
  ])("gives no trust if it is %s", async (_name, answer, by, requests) => {
    const site = await missing(answer, { by });
    expect(await lane()(site.origin)).toContain("is not trusted");
    expect([site.arrived, site.asked.length]).toEqual([[], requests]);
  });

  test("is not fetched from the host's own port, nor from what the lane denies", async () => {
    const site = await missing(middle.raw);
    for (const options of [
      { isOwnPort: (port) => port === site.issuerPort },
      { denies: (url) => url.hostname === "issuer.test" },
    ])
      expect(await lane(options)(site.origin)).toContain("is not trusted");
    expect(site.asked).toEqual([]);
  });

  test("of a public site is fetched through the proxy, and never from a private address", async () => {
    const { asked, env } = await proxy();
    const resolve = async (name) => [name === "inner.test" ? "127.0.0.1" : PUBLIC_ADDRESS];
    const get = lane({ env, resolve });
    const inner = await missing(middle.raw, { host: "inner.test" });
    const location = `http://127.0.0.1:${inner.issuerPort}/`;
    const redirected = await missing((_request, response) => response.writeHead(302, { location }).end());
    for (const { origin } of [inner, redirected]) expect(await get(origin)).toContain("is not trusted");
    expect(inner.asked).toEqual([]);
    asked.length = 0;
    expect(await get((await missing(middle.raw)).origin)).toBe("ok");
    expect(asked).toEqual(["site.test", PUBLIC_ADDRESS, "site.test"]);
  });
});

describe("an accepted certificate", () => {
  test("holds for that certificate at that origin, and the refusal gives the flag", async () => {
    const appliance = issue("appliance", { names: [], days: -1 });
    const [site, elsewhere] = [await serve([appliance]), await serve([appliance])];
    const { origin } = site;
    expect(await lane()(origin)).toContain(`--accept-cert ${origin}=sha256:${appliance.sha256}`);
    const get = lane({ acceptCertificates: [{ origin, sha256: appliance.sha256 }] });
    expect([await get(origin), await get(origin)]).toEqual(["ok", "ok"]);
    expect(await get(elsewhere.origin)).toContain("is not trusted");
    site.server.setSecureContext(issue("leaf", { by: appliance, names }));
    expect(await get(origin)).toContain("is not trusted");
  });

  test("a host that a shell would act on is kept out of the flag", async () => {
    const { port } = await serve([issue("own", { names })]);
    expect(await lane()(`https://a$(b).test:${port}`)).toContain("--accept-cert ORIGIN=sha256:");
  });
});

describe("a client certificate", () => {
  const ada = issue("ada", { by: stranger, names: [] });
  const asking = { requestCert: true, ca: stranger.cert };
  const encrypted = ada.keys.privateKey.export({
    type: "pkcs8",
    format: "pem",
    cipher: "aes-128-cbc",
    passphrase: "hunter2",
  });

  test.each([
    ["PEM", { cert: ada.cert, key: encrypted, passphrase: "hunter2" }],
    ["one PEM text", { cert: ada.key + ada.cert }],
    ["PKCS#12", { pfx: pkcs12(ada).toString("base64") }],
  ])("as %s goes to its origin alone, from its lane alone", async (_name, given) => {
    const optional = { ...asking, rejectUnauthorized: false };
    const [site, other] = [await serve([leaf], optional), await serve([leaf], optional)];
    const get = lane({
      clientCertificates: [parseClientCertificate({ origin: site.origin, ...given }, "it")],
    });
    for (const origin of [site.origin, other.origin, `https://a.wild.test:${site.port}`]) await get(origin);
    await lane()(site.origin);
    expect([...site.arrived, ...other.arrived].map(({ client }) => client)).toEqual([
      "ada",
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("is not offered to a proxy", async () => {
    const proxy = await serve([leaf], { ...asking, rejectUnauthorized: false });
    const clientCertificates = [{ origin: proxy.origin, cert: ada.cert, key: ada.key }];
    await lane({ clientCertificates, env: { HTTP_PROXY: proxy.origin } })("http://site.test");
    expect(proxy.arrived).toEqual([{ client: undefined, resumed: false }]);
  });

  test("brings no trust in the authorities of its PKCS#12 file", async () => {
    const chain = [issue("leaf", { by: stranger, names })];
    for (const { origin, arrived } of [await serve(chain), await changing([leaf], chain)]) {
      const clientCertificates = [{ origin, pfx: pkcs12(ada, stranger).toString("base64") }];
      expect(await lane({ clientCertificates })(origin)).toContain("is not trusted");
      expect(arrived).toEqual([]);
    }
  });

  test.each(["TLSv1.2", "TLSv1.3"])(
    "that is missing under %s leaves an effect not sent, and names the flag",
    async (maxVersion) => {
      const { origin, arrived } = await serve([leaf], { ...asking, maxVersion });
      const door = await startDoor([origin], { upstream: { ca: [root.cert] } });
      await post(door, origin);
      expect(door.outcomes).toEqual([
        { kind: "not-sent", reason: expect.stringContaining(`--client-cert ${origin}=FILE`) },
      ]);
      expect(arrived).toEqual([]);
    },
  );

  test("is offered in a renegotiation, and missed there by name", async () => {
    const ask = ({ socket }, response) =>
      socket.renegotiate({ requestCert: true, rejectUnauthorized: true }, () =>
        response.end(socket.getPeerCertificate()?.subject?.CN),
      );
    const { origin } = await serve([leaf], { ...TLS_12, ca: stranger.cert }, ask);
    expect(await lane({ clientCertificates: [{ origin, cert: ada.cert, key: ada.key }] })(origin)).toBe(
      "ada",
    );
    expect(await lane()(origin)).toContain("--client-cert");
    expect(await lane()((await serve([leaf], RENEGOTIATING, ask)).origin)).toContain("--client-cert");
  });
});
