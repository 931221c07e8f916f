import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { onTestFinished, test } from "vitest";
import { expectReleasedDrafts, RELEASED_DRAFTS } from "./drafts.harness.ts";
import { openStore } from "./store.ts";

test("the drafts of the first release stay whole, and can be filtered and paged", async () => {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  const database = new Database(join(dir, "store.db"));
  database.exec(RELEASED_DRAFTS);
  database.close();
  const store = await openStore(join(dir, "store.db"));
  await expectReleasedDrafts(store).finally(() => store.close());
});
