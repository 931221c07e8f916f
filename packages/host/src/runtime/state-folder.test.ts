import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tryLock } from "@laneproof/store";
import { expect, onTestFinished, test } from "vitest";
import { isHostAlive, lockStateFolder, readHostAddress } from "./state-folder.ts";

test("a stopping host is found by no new client, and is alive for its old ones until it withdraws", async () => {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const folder = await lockStateFolder(dir);
  onTestFinished(() => (folder.unlock(), rm(dir, { recursive: true })));
  const address = { url: "http://127.0.0.1:1", token: "one" };
  const seen = async () => [await readHostAddress(dir), await isHostAlive(dir, address)];

  await folder.announceStop();
  expect(await seen()).toEqual([undefined, false]);
  await folder.announce(address);
  expect(await seen()).toEqual([address, true]);
  await folder.announceStop();
  expect(await seen()).toEqual([undefined, true]);
  await folder.withdraw();
  expect(await seen()).toEqual([undefined, false]);

  // A host that is killed leaves its file and loses its lock.
  await folder.announce(address);
  folder.unlock();
  expect(await seen()).toEqual([undefined, false]);
  // Its successor has locked the folder, and has not yet removed that file.
  const successor = tryLock(join(dir, "host.lock"));
  expect(await seen()).toEqual([undefined, false]);
  successor.release();
});
