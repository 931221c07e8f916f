import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Store, writePrivateFile } from "@laneproof/store";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import { within } from "../runtime/deadline.ts";
import { isDiskFull } from "../runtime/disk-space.ts";
import type { Health, UpOrDown } from "./answers.ts";
import type { HostServices } from "./route.ts";

const TIMEOUT_MS = 2000;

/** `/healthz` has no token and no rate limit, so a successful test write is cached for this long. */
const WRITE_CACHE_MS = 1000;

/** A check also restarts a crashed browser. Otherwise only a new lane would, and a host that reports "down" gets none. */
export function healthCheck(
  shared: SharedBrowser,
  { store, membership, stateDir }: Pick<HostServices, "store" | "membership" | "stateDir">,
): () => Promise<Health> {
  const askBrowser = probe(async () => {
    const { pipe, watchdog } = await shared.running();
    await Promise.all([pipe.root.send("Browser.getVersion"), watchdog.requireNoObjection()]);
  });
  const testWrites = writeTest(store, stateDir);
  const askStore = probe(() =>
    membership
      .catchUp()
      .then(() => store.ping())
      .then(testWrites),
  );
  return async () => {
    const answers = await Promise.all([askBrowser(), askStore()]);
    if (isDiskFull(stateDir)) return { browser: answers[0], store: "down", disk: "full" };
    return { browser: answers[0], store: answers[1] };
  };
}

/** The audit log and the records are files in the state folder, wherever the store is. */
function writeTest(store: Store, stateDir: string): () => Promise<void> {
  const path = join(stateDir, "write-test");
  let workedAt = -Infinity;
  return async () => {
    if (performance.now() - workedAt < WRITE_CACHE_MS) return;
    await store.testWrite();
    await writePrivateFile(path, "written");
    await rm(path, { force: true });
    workedAt = performance.now();
  };
}

/** Concurrent callers share one pending check, so that checks do not pile up behind a part that hangs. */
function probe(ask: () => Promise<unknown>): () => Promise<UpOrDown> {
  let pending: Promise<UpOrDown> | undefined;
  return () => {
    if (pending === undefined) {
      const answer = ask().then(
        (): UpOrDown => "up",
        (): UpOrDown => "down",
      );
      pending = within(TIMEOUT_MS, answer).then((condition) => (condition === "late" ? "down" : condition));
      void answer.then(() => (pending = undefined));
    }
    return pending;
  };
}
