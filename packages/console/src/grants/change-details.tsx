import type { VNode } from "preact";
import { PageText } from "../components/page-text.tsx";
import { type Change, matchedBy } from "./words.ts";

/** What a grant allows, what it matches, and what a person must know of it. */
export function ChangeDetails({ change, reason }: { change: Change; reason?: string | undefined }): VNode {
  return (
    <>
      <b class="grant-words">{change.allows}</b>
      <Matched change={change} />
      {reason !== undefined && (
        <p class="hint grant-words">
          The agent says:{" "}
          <q>
            <PageText text={reason} />
          </q>
        </p>
      )}
      {change.warning !== undefined && <p class="notice warning">{change.warning}</p>}
    </>
  );
}

export function Matched({ change }: { change: Change }): VNode | null {
  const text = matchedBy(change);
  if (text === undefined) return null;
  return (
    <pre class="grant-match" tabIndex={0}>
      <PageText text={text} lines />
    </pre>
  );
}
