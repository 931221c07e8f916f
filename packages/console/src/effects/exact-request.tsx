import type { HeldRequest } from "@laneproof/core";
import type { VNode } from "preact";
import { PageText } from "../components/page-text.tsx";
import { FieldTable } from "./field-table.tsx";
import { useOnce } from "./use-once.ts";

/** A held request as it would leave. With `decoded`, its fields in full come first. */
export function ExactRequest({
  id,
  method,
  decoded,
}: {
  id: string;
  method: string;
  decoded: boolean;
}): VNode {
  const answer = useOnce<{ request?: HeldRequest }>(`/v1/effects/${id}`);
  if (answer === undefined) return <p class="hint">Loading…</p>;
  if (answer === "failed" || !answer.request) return <p class="hint">The request cannot be shown.</p>;
  const { url, body, fields, complete } = answer.request;
  return (
    <div class="exact" role="group" aria-label="Exact request" tabIndex={0}>
      {decoded && <FieldTable label="Fields in full" fields={fields} lines />}
      <pre>
        {method} <PageText text={url} />
      </pre>
      {body !== "" && (
        <pre>
          <PageText text={body} lines />
        </pre>
      )}
      {!complete && (
        <p class="hint warning">Files, bytes that are not text and all past 64 KiB are left out.</p>
      )}
    </div>
  );
}
