import { mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { forgetDevice, keyCustodyOf, openDevice } from "./device.ts";
import { systemKeyring } from "./keyring.ts";

async function folder() {
  const path = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

function fakeKeyring(changes = {}) {
  const secrets = new Map();
  const keyring = {
    read: async (name) => secrets.get(name),
    write: async (name, secret) => void secrets.set(name, secret),
    remove: async (name) => void secrets.delete(name),
    ...changes,
  };
  return Object.assign(async () => keyring, { secrets });
}
const none = async () => undefined;
const locked = () => Promise.reject(new Error("locked"));

test("with a keyring, no key is in the folder, and a locked keyring never leads to a new one", async () => {
  const [dir, keyring] = [await folder(), fakeKeyring()];
  const device = await openDevice(dir, keyring);
  expect([device.custody, await readdir(dir)]).toEqual(["keyring", ["audit.head", "device.json"]]);
  await expect(openDevice(dir, none)).rejects.toThrow("none is within reach");
  for (const without of [fakeKeyring(), fakeKeyring({ read: locked })])
    await expect(openDevice(dir, without)).rejects.toThrow("Unlock the keyring");
  expect((await openDevice(dir, keyring)).key("audit")).toEqual(device.key("audit"));
  expect(device.key("effects")).not.toEqual(device.key("audit"));
  await forgetDevice(dir, keyring);
  expect(keyring.secrets.size).toBe(0);
});

test.each([
  ["there is no keyring", none],
  ["it is locked", fakeKeyring({ read: locked, write: locked })],
  ["it forgets", fakeKeyring({ write: async () => {} })],
])("the key is in a 0600 file, and that is said, when %s", async (_why, keyring) => {
  const dir = await folder();
  expect((await openDevice(dir, keyring)).custody).toBe("file");
  expect(await keyCustodyOf(dir, fakeKeyring())).toBe("file");
  if (process.platform !== "win32") expect((await stat(join(dir, "device.key"))).mode & 0o777).toBe(0o600);
});

test("another device's key is refused, and left as it is", async () => {
  const [dir, other] = [await folder(), await folder()];
  await Promise.all([openDevice(dir, none), openDevice(other, none)]);
  const foreign = await readFile(join(other, "device.key"));
  await writeFile(join(dir, "device.key"), foreign);
  await expect(openDevice(dir, none)).rejects.toThrow("missing or damaged");
  expect(await readFile(join(dir, "device.key"))).toEqual(foreign);
});

test("tests run with the real keyring switched off", async () => {
  expect(process.env.LANEPROOF_KEYS).toBe("file");
  expect(await systemKeyring()).toBeUndefined();
});
