import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient } from "laneproof";
import { Agent, fetch } from "undici";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { administer, EVERYTHING } from "../packages/host/src/policy/policy.harness.ts";
import { createAuthority } from "../packages/receiver/src/network/authority.ts";
import { laneproof, readJson, ROOT, startLaneproof, startNode } from "./prover.harness.ts";

const work = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(work, { recursive: true, maxRetries: 10 }));
const authority = await createAuthority();
const { cert, key } = await authority.issue("127.0.0.1");
for (const [name, text] of Object.entries({ cert, key, ca: authority.ca }))
  await writeFile(join(work, name), text);
const serve = ["serve", "--state", "state", "--spares", "0"];
const tls = ["--tls-cert", "cert", "--tls-key", "key"];

test.each([
  [["--bind", "0.0.0.0"], "needs TLS"],
  [["--listen", "https://127.0.0.1:0"], "needs TLS"],
  [["--listen", "http://127.0.0.1:0", ...tls], "needs TLS"],
  [["--listen", "https://localhost:0", ...tls], "a PEM certificate for localhost"],
  [["--listen", "https://127.0.0.1:0", "--tls-cert", "ca", "--tls-key", "key"], "cannot be used"],
])("serve %j is refused", async (flags, message) => {
  expect(await laneproof([...serve, ...flags], work)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("over TLS, stock Playwright drives a lane, and neither a foreign page nor the lane itself gets in", async () => {
  const host = startLaneproof([...serve, "--listen", "https://127.0.0.1:0", ...tls], work);
  onTestFinished(() => host.child.kill() && host.done);
  await once(host.child.stdout, "data");
  const [url] = /https:\S+/.exec(host.output.stdout)!;
  const address = readJson(work, "state/serve.json");
  const dispatcher = new Agent({ connect: { ca: authority.ca } });
  onTestFinished(() => dispatcher.destroy());
  const open = (headers = {}) =>
    fetch(`${url}/v1/lanes`, {
      dispatcher,
      method: "POST",
      headers: { authorization: `Bearer ${address.token}`, ...headers },
      body: JSON.stringify({ name: "far", owner: "agent", allow: [url] }),
    });
  expect((await open({ origin: "https://other.example" })).status).toBe(403);
  await expect(fetch(`${url.replace("https", "http")}/healthz`)).rejects.toThrow("fetch failed");
  await expect(new HostClient({ ...address, url }).facts()).rejects.toThrow(
    /not trusted.*NODE_EXTRA_CA_CERTS/,
  );

  const { lease } = await (await open({ origin: url })).json();
  expect(lease.cdpUrl).toBe(`${url.replace("https", "wss")}/cdp/${lease.token}`);
  const script = `
    const browser = await (await import("playwright-core")).chromium.connectOverCDP(process.argv[1]);
    const answer = await browser.contexts()[0].pages()[0].goto(process.argv[2]);
    console.log(answer.headers()["laneproof-code"]);
    await browser.close();`;
  const args = ["--input-type=module", "--eval", script, lease.cdpUrl, `${url}/healthz`];
  const driven = await startNode(args, ROOT, { NODE_EXTRA_CA_CERTS: join(work, "ca") }).done;
  expect(driven).toMatchObject({ code: 0, stdout: "ORIGIN_DENIED\n" });

  const code = new URL((await new HostClient(address).consoleLink()).url).hash.replace(/^#(code=)?/, "");
  const signIn = await fetch(`${url}/console/sign-in`, {
    dispatcher,
    method: "POST",
    body: JSON.stringify({ code }),
  });
  const { session } = await signIn.json();
  const socket = new WebSocket(`${url.replace("https", "wss")}/console/socket`, {
    ca: authority.ca,
    origin: url,
  });
  onTestFinished(() => socket.terminate());
  let heard = "";
  socket.on("message", (bytes: Buffer) => (heard += bytes.toString()));
  await once(socket, "open");
  socket.send(JSON.stringify({ kind: "hello", session }));
  await expect.poll(() => heard).toContain('"changed"');

  const admin = await administer(address);
  await admin.publish({ ...EVERYTHING, allow: [] }, { ada: { ...EVERYTHING, allow: [] } });
  const ada = await admin.pair("ada");
  const uploading = { name: "far", allow: [], uploads: [ROOT] };
  const refused = await fetch(`${url}/v1/lanes`, {
    dispatcher,
    method: "POST",
    headers: { authorization: `Bearer ${ada.credential}` },
    body: JSON.stringify(uploading),
  });
  expect(await refused.json()).toMatchObject({
    code: "SCOPE_DENIED",
    detail: expect.stringContaining("another machine"),
  });
  await ada.open(uploading);
  for (const network of [{ proxy: {} }, { clientCertificates: [] }, { acceptCertificates: [] }])
    await expect(ada.open({ name: "far", allow: [], network })).rejects.toMatchObject({
      code: "SCOPE_DENIED",
    });

  // The host cannot tell the users of another machine apart, so the command gets an address on its own.
  await writeFile(
    join(work, "ada"),
    JSON.stringify({ format: "laneproof/credential/v1", credential: ada.credential }),
  );
  await writeFile(join(work, "lane.json"), '{ "allow": [] }');
  const connect = `
    const socket = new (require("ws"))(process.argv[1]).on("open", () => socket.close());
    socket.on("close", (code) => console.log(socket.url.slice(0, 3), code));`;
  const flags = ["--url", url, "--credential", join(work, "ada"), "--config", join(work, "lane.json")];
  expect(
    await laneproof(["run", ...flags, "--", process.execPath, "-e", connect, "{cdp}"], ROOT, {
      NODE_EXTRA_CA_CERTS: join(work, "ca"),
    }),
  ).toMatchObject({ code: 0, stdout: "ws: 1005\n" });
});
