import { once } from "node:events";
import { chmod, mkdir, readFile, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { isHostsUser } from "../api/same-user.ts";
import { HostUnreachable } from "../client/call-host.ts";
import { HostClient } from "../client/host-client.ts";
import { deadPort, rawClient, useHost } from "../host.harness.ts";
import { newToken } from "../runtime/token.ts";
import { administer, EVERYTHING } from "./policy.harness.ts";
import { BUNDLE_PATH, Source } from "./source.ts";

// Only root could call as another user, so the operating system's answer is replaced.
vi.mock("../api/same-user.ts", { spy: true });

const world = useHost();
let admin, ada;
beforeAll(async () => {
  admin = await administer(world.host);
  await admin.publish({ ...EVERYTHING, allow: [] }, { ada: { ...EVERYTHING, allow: [] } });
  ada = await admin.pair("ada");
});
beforeEach(() => void vi.mocked(isHostsUser).mockReset());

/** Makes one call as another user of the machine. */
async function asAnotherUser(call) {
  vi.mocked(isHostsUser).mockResolvedValue(false);
  return call().finally(() => vi.mocked(isHostsUser).mockReset());
}

test.skipIf(process.platform === "win32")(
  "an actor of another user uploads only what every user may read",
  async () => {
    const folder = await world.folder();
    await mkdir(join(folder, "closed"));
    const modes = { "open.txt": 0o644, "own.txt": 0o600, "group.txt": 0o640, "closed/open.txt": 0o644 };
    for (const [name, mode] of Object.entries(modes)) {
      await writeFile(join(folder, name), name);
      await chmod(join(folder, name), mode);
    }
    await Promise.all([chmod(world.root, 0o711), chmod(folder, 0o755), chmod(join(folder, "closed"), 0o700)]);
    const open = (uploads) => ada.open({ name: "test", allow: [], uploads });
    const readable = async ({ lease }) => {
      const page = await (await rawClient(lease.cdpUrl)).page();
      const expression = "Object.assign(document.createElement('input'), { type: 'file' })";
      const { objectId } = (await page.send("Runtime.evaluate", { expression })).result;
      const names = [];
      for (const name of [...Object.keys(modes), "."])
        await page.send("DOM.setFileInputFiles", { objectId, files: [join(folder, name)] }).then(
          () => names.push(name),
          ({ message }) => expect(message).toContain("every user"),
        );
      return names;
    };
    expect(await readable(await asAnotherUser(() => open([folder])))).toEqual(["open.txt"]);
    for (const name of ["closed", "closed/missing"])
      await expect(asAnotherUser(() => open([join(folder, name)]))).rejects.toThrow("every user");
    expect(await readable(await open([folder]))).toEqual([...Object.keys(modes), "."]);
  },
);

test("another user gets the bundle only with a credential, or as a follower that has the policy's key", async () => {
  const url = world.host.url + BUNDLE_PATH;
  const statusWith = async (token) =>
    (await fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} })).status;
  const bundle = await (await fetch(url)).text();
  const { keyid } = JSON.parse(bundle).signatures[0];
  const tokens = [undefined, keyid, admin.tokens.dan, world.host.token];
  expect(await asAnotherUser(() => Promise.all(tokens.map(statusWith)))).toEqual([401, 401, 200, 200]);

  const source = new Source(url, await readFile(join(world.stateDir, "policy.pub"), "utf8"), []);
  onTestFinished(() => source.close());
  expect(String(await asAnotherUser(() => source.read()))).toBe(bundle);
});

test("a credential goes only to a host that knows it, and not to a program that relays to one from another port", async () => {
  const facts = (url, token) => new HostClient({ url, token, hostMustKnow: token }).facts();
  for (const token of [ada.credential, admin.tokens.dan])
    expect(await facts(world.host.url.replace("127.0.0.1", "localhost"), token)).toMatchObject({
      pid: process.pid,
    });
  await expect(facts(world.host.url, newToken())).rejects.toThrow("was not sent");

  let heard = "";
  const { port } = new URL(world.host.url);
  const relay = createServer((caller) => {
    const host = connect(Number(port), "127.0.0.1");
    host.pipe(caller.on("error", () => undefined).on("close", () => host.destroy()));
    caller.on("data", (bytes) => {
      heard += String(bytes);
      host.write(String(bytes).replace(/(host: 127.0.0.1:)\d+/, `$1${port}`));
    });
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const url = `http://127.0.0.1:${relay.address().port}`;
  await expect(facts(url, ada.credential)).rejects.toThrow("was not sent");
  expect([heard.startsWith("GET"), heard.includes("lpt_")]).toEqual([true, false]);
  await once(relay.close(), "close");
  await expect(facts(`http://127.0.0.1:${await deadPort()}`, ada.credential)).rejects.toSatisfy(
    (error) => error instanceof HostUnreachable && error.refused,
  );
});
