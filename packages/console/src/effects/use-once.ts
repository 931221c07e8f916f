import { useEffect, useState } from "preact/hooks";
import { call } from "../host/api.ts";

/** The answer to a GET that never changes. Unlike `useAnswer`, it asks once, so each card of a long list may use it. */
export function useOnce<Answer>(path: string | undefined): Answer | "failed" | undefined {
  const [latest, setLatest] = useState<{ path: string; answer: Answer | "failed" }>();
  useEffect(() => {
    if (path === undefined) return setLatest(undefined);
    call<Answer>(path).then(
      (answer) => setLatest({ path, answer }),
      () => setLatest({ path, answer: "failed" }),
    );
  }, [path]);
  return latest?.path === path ? latest?.answer : undefined;
}
