import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  link,
  lstat,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  rename,
  rm,
  symlink,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { saveCollection } from "@laneproof/core";
import { afterAll, expect, test } from "vitest";
import { CollectionFile } from "./collection-file.ts";

const root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(root, { recursive: true }));

const key = Buffer.alloc(32);
const save = (name) => (collectionSet) =>
  saveCollection(collectionSet, {
    owner: { device: "one", actor: "kim-the-owner", generation: 1 },
    content: { name, tabs: [{ url: "https://a.example/?q=PLAIN#x", title: "PLAIN" }], activeIndex: 0 },
    newId: name,
  });

async function saved() {
  const path = join(await mkdtemp(join(root, "state-")), "collections.enc");
  const file = new CollectionFile({ path, key, device: "one" });
  return { path, file, ...(await file.update(save("first"))) };
}

test("the file holds no plaintext, and opens only with its key on its device", async () => {
  const { path, collectionSet } = await saved();
  expect(await readFile(path, "latin1")).not.toMatch(/PLAIN|kim-the-owner|first/);
  expect(await new CollectionFile({ path, key, device: "one" }).read()).toEqual(collectionSet);
  await expect(new CollectionFile({ path, key, device: "two" }).read()).rejects.toThrow("another device's");
  await expect(new CollectionFile({ path, key: Buffer.alloc(32, 1), device: "one" }).read()).rejects.toThrow(
    "is damaged",
  );
});

test("saves at the same time all land", async () => {
  const { file } = await saved();
  await Promise.all(["a", "b", "c"].map((name) => file.update(save(name))));
  expect(await file.read()).toMatchObject({ revision: 4, collections: { length: 4 } });
});

test("any changed byte and any cut fails closed, and the file is left as found", async () => {
  const { path, file } = await saved();
  const whole = await readFile(path);
  for (let at = 0; at < whole.length; at++) {
    for (const bytes of [
      whole.map((byte, index) => (index === at ? byte ^ 1 : byte)),
      whole.subarray(0, at),
    ]) {
      await writeFile(path, bytes);
      await expect(file.update(save("second"))).rejects.toMatchObject({ code: "STORE_FAILED" });
      expect((await readFile(path)).equals(bytes)).toBe(true);
    }
  }
});

test.each([
  ["has another hard link", (path, moved) => link(moved, path)],
  ["is a symbolic link", (path, moved) => symlink(moved, path)],
  ["is a symbolic link", (path) => symlink(`${path}.missing`, path)],
  ["is not a regular file", (path) => mkdir(path)],
])("a file that %s fails closed, and is left as found", async (problem, put) => {
  const { path, file } = await saved();
  await rename(path, `${path}.moved`);
  await put(path, `${path}.moved`);
  const look = async () => [
    (await lstat(path)).ino,
    await readdir(dirname(path)),
    await readFile(`${path}.moved`),
  ];
  const before = await look();
  await expect(file.read()).rejects.toThrow(problem);
  await expect(file.update(save("second"))).rejects.toThrow(problem);
  expect(await look()).toEqual(before);
});

test("a kill at every step of a write leaves the old or the new store, whole", async () => {
  const { path, file, collectionSet } = await saved();
  const program = join(import.meta.dirname, "killed-write.harness.js");
  const outcomes = [];
  for (let step = 1, code = null; code !== 0; step++) {
    const { revision } = await file.read();
    const child = spawn(process.execPath, [program, path, String(step)], { stdio: "inherit" });
    [code] = await once(child, "exit");
    const after = await file.read();
    expect(after.collections).toEqual(collectionSet.collections);
    outcomes.push(["old", "new"][after.revision - revision]);
    expect(step).toBeLessThan(30);
  }
  expect(outcomes.join(" ")).toMatch(/^(old ){8}(new ?){2,}$/);
  expect(await readdir(dirname(path))).toEqual(["collections.enc"]);
});
