import type { Condition, Health } from "./api/answers.ts";
import type { SharedBrowser } from "./browser/shared-browser.ts";
import { within } from "./deadline.ts";
import type { Grounds } from "./lane/open-lane.ts";

const ANSWER_MS = 2000;

/** Asking also starts the successor of a browser that has crashed: a host that is thought down gets no lane to do that. */
export function healthCheck(shared: SharedBrowser, { store, membership }: Grounds): () => Promise<Health> {
  const askBrowser = probe(async () => (await shared.running()).pipe.root.send("Browser.getVersion"));
  const askStore = probe(() => membership.catchUp().then(() => store.ping()));
  return async () => {
    const answers = await Promise.all([askBrowser(), askStore()]);
    return { browser: answers[0], store: answers[1] };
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
