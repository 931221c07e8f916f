import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Store, writePrivateFile } from "@laneproof/store";
import type { SharedBrowser } from "../browser/shared-browser.ts";
import { within } from "../runtime/deadline.ts";
import { isDiskFull } from "../runtime/disk-space.ts";
import type { Condition, Health } from "./answers.ts";
import type { HostServices } from "./route.ts";

const ANSWER_MS = 2000;

/** Anybody may ask, at any rate, so a write that worked is believed for this long. */
const WRITE_STANDS_MS = 1000;

/** Asking also starts the successor of a browser that has crashed: a host that is thought down gets no lane to do that. */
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
    if (performance.now() - workedAt < WRITE_STANDS_MS) return;
    await store.testWrite();
    await writePrivateFile(path, "written");
    await rm(path, { force: true });
    workedAt = performance.now();
  };
}

/** Callers share the question that is out, so that none pile up behind a part that hangs. */
function probe(ask: () => Promise<unknown>): () => Promise<Condition> {
  let out: Promise<Condition> | undefined;
  return () => {
    if (out === undefined) {
      const answer = ask().then(
        (): Condition => "up",
        (): Condition => "down",
      );
      out = within(ANSWER_MS, answer).then((condition) => (condition === "late" ? "down" : condition));
      void answer.then(() => (out = undefined));
    }
    return out;
  };
}
