import { useEffect, useState } from "preact/hooks";
import { call, Refusal } from "./api.ts";

const POLL_MS = 5000;

/**
 * The answer to a GET, or why there is none, for what can change without the host knowing: a file, or the time.
 * It asks again when `cause` changes, and with `repeats` also every few seconds while the tab can be seen.
 */
export function usePolled<Answer>(path: string, cause: unknown, repeats = true): Answer | Error | undefined {
  const [latest, setLatest] = useState<{ path: string; answer: Answer | Error }>();
  useEffect(() => {
    const state = { wanted: true, timer: 0 };
    const ask = async (always = false): Promise<void> => {
      if (always || !document.hidden) {
        const answer = await call<Answer>(path).catch((error: unknown) => error as Error);
        if (state.wanted) setLatest({ path, answer });
        // To find where a file is damaged is hard work, and it does not mend by itself.
        if (answer instanceof Refusal && answer.code === "STORE_FAILED") return;
      }
      if (state.wanted && repeats) state.timer = window.setTimeout(() => void ask(), POLL_MS);
    };
    void ask(true);
    return () => {
      state.wanted = false;
      clearTimeout(state.timer);
    };
  }, [path, cause, repeats]);
  return latest?.path === path ? latest.answer : undefined;
}
