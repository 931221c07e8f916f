import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { join } from "node:path";
import { HostClient, readHostAddress } from "@laneproof/host";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { openOnHost } from "../packages/cli/dist/host/find-host.js";
import { readCertificateFlags } from "../packages/cli/dist/input/certificates.js";
import {
  homeWith,
  issue,
  pkcs12,
  pkcs7,
  scratch,
} from "../packages/host/src/network-door/tls/certificates.harness.ts";
import { startLaneproof } from "./prover.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();
const ORIGIN = "https://shop.example";
const root = issue("Root");
const ada = issue("ada", { by: root, names: [] });
const appliance = issue("appliance", { names: [], days: -1 });
const key = ada.keys.privateKey.export({
  type: "pkcs8",
  format: "pem",
  cipher: "aes-128-cbc",
  passphrase: "hunter2",
});

function folderOfFiles() {
  const folder = scratch();
  mkdirSync(join(folder, "up"));
  const files = {
    "ada.pem": ada.cert,
    "ada.key": key,
    pass: "hunter2\r\n\r\n",
    "ada.der": ada.keys.privateKey.export({ type: "pkcs8", format: "der" }),
    "wide.p7b": Buffer.from(
      `\ufeff-----BEGIN PKCS7-----\r\n${pkcs7(root).toString("base64")}\r\n-----END PKCS7-----`,
      "utf16le",
    ),
    "ada.p12": pkcs12(ada),
    "up/ada.p12": pkcs12(ada),
    "root.cer": root.raw,
    "root.p7b": pkcs7(root),
    "own.pem": appliance.cert,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

async function serve({ cert, key: own }) {
  const clients = [];
  const options = { cert, key: own, ca: root.cert, requestCert: true, rejectUnauthorized: false };
  const server = createSecureServer(options, ({ url, socket }, response) => {
    if (url === "/") clients.push(socket.getPeerCertificate().subject?.CN);
    response.end("ok");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { clients, origin: `https://localhost:${server.address().port}` };
}

test("a run's own trust and key serve its lane alone, no agent can take them, and nothing stores the key", async () => {
  const [pinned, company] = [
    await serve(appliance),
    await serve(issue("leaf", { by: root, names: ["localhost"] })),
  ];
  const allow = [pinned.origin, company.origin];
  const flags = Object.entries({
    "--accept-cert": "own.pem",
    "--client-cert": "ada.pem",
    "--client-key": "ada.key",
    "--client-passphrase-file": "pass",
  });
  const args = [
    "run",
    "--state",
    world.state,
    "--allow",
    ...allow,
    ...flags.flatMap(([flag, file]) => [flag, `${pinned.origin}=${file}`]),
  ];
  const waiter = [process.execPath, "-p", "process.stdin.resume(), process.argv[1]", "{cdp}"];
  // This run starts the host.
  const home = homeWith([[root, "C"]], "pki");
  const run = startLaneproof([...args, "--", ...waiter], folderOfFiles(), {
    HOME: scratch(),
    XDG_DATA_HOME: home,
  });
  onTestFinished(() => void run.child.stdin.end());
  await expect.poll(() => run.output.stdout, { timeout: 100_000 }).toMatch(/^ws:.*\n/);
  const [page] = (await chromium.connectOverCDP(run.output.stdout.trim())).contexts()[0].pages();
  for (const origin of allow) await page.goto(origin);

  const operator = await world.operator();
  const { id, lease } = await operator.open({ name: "other", owner: "agent", allow });
  const context = await (await chromium.connectOverCDP(lease.cdpUrl)).newContext({ ignoreHTTPSErrors: true });
  const other = await context.newPage();
  for (const origin of allow) await other.goto(origin).catch(() => undefined);
  const holder = new HostClient({ ...(await readHostAddress(world.state)), token: lease.token });
  const network = { acceptCertificates: [{ origin: pinned.origin, sha256: appliance.sha256 }] };
  await expect(holder.open({ name: "own", owner: "agent", allow, network })).rejects.toMatchObject({
    code: "SCOPE_DENIED",
  });
  await expect(
    openOnHost({ stateDir: world.state }, { name: "new", owner: "agent", allow, ofLaterVersion: true }),
  ).rejects.toThrow('is older than this command, and does not know "ofLaterVersion"');
  const record = await operator.release(id, lease.epoch);
  expect([pinned.clients, company.clients]).toEqual([["ada"], [undefined]]);
  expect(JSON.stringify(record)).toContain("UPSTREAM_FAILED");

  run.child.stdin.end();
  const stored = readdirSync(world.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/browser|profile/.test(entry.parentPath))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  const everything = [JSON.stringify(await run.done), ...stored].join();
  expect(everything).toContain(pinned.origin);
  for (const secret of ["hunter2", key.split("\n")[2]]) expect(everything.includes(secret)).toBe(false);
});

test.each(["clientCertificates", "acceptCertificates"])("a paired actor cannot give %s", async (field) => {
  await expect(openOnHost({ [field]: [{}] }, {}, { token: "any" })).rejects.toThrow("A paired actor cannot");
});

test("certificates are read in their usual forms", async () => {
  const colons = appliance.sha256.toUpperCase().match(/../g).join(":");
  const flags = {
    ca: ["root.cer", "root.p7b", "wide.p7b"],
    acceptCert: [
      "shop.example=own.pem",
      `${ORIGIN}:443/=sha256:${appliance.sha256}`,
      `wss://shop.example=${colons}`,
      `shop.example=sha256 Fingerprint=${colons}`,
    ],
    clientCert: ["SHOP.example=ada.p12"],
  };
  expect(await readCertificateFlags(flags, { cwd: folderOfFiles() })).toMatchObject({
    ca: [root.cert, root.cert, root.cert],
    acceptCertificates: flags.acceptCert.map(() => ({ origin: ORIGIN, sha256: appliance.sha256 })),
    clientCertificates: [{ origin: ORIGIN, pfx: expect.any(String) }],
  });
});

test.each([
  [{ clientCert: ["ada.p12"] }, "Write it as ORIGIN=FILE"],
  [{ clientCert: [`${ORIGIN}=ada.p12:hunter2`] }, /^(?!.*hunter2).*cannot be read/],
  [{ clientCert: [`${ORIGIN}=ada.p12`, "shop.example=ada.p12"] }, "given twice"],
  [{ clientCert: [`${ORIGIN}=up/ada.p12`] }, "from which the agent may upload"],
  [{ clientKey: [`${ORIGIN}=ada.key`] }, "Give --client-cert too"],
  [{ clientCert: [`${ORIGIN}=ada.pem`], clientKey: [`${ORIGIN}=ada.der`] }, "Convert a DER key"],
  [{ acceptCert: [`${ORIGIN}=sha256:abc`] }, "64 hex digits"],
  [{ acceptCert: ["*.shop.example=own.pem"] }, "no wildcard"],
  [{ ca: ["ada.key"] }, "a private key and no certificate"],
])("%j is refused with the fix", async (flags, message) => {
  const cwd = folderOfFiles();
  await expect(readCertificateFlags(flags, { cwd, uploads: [join(cwd, "up")] })).rejects.toThrow(message);
});
