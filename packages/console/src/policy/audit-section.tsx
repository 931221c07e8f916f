import type { AuditEntry } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../host/api.ts";

/** Reading checks the whole chain, so it is done when asked for, and not at every change. */
export function AuditSection(): VNode {
  const [answer, setAnswer] = useState<{ entries: AuditEntry[] } | Error>();
  const read = (): void => void call<{ entries: AuditEntry[] }>("/v1/audit").then(setAnswer, setAnswer);
  useEffect(read, []);
  return (
    <div class="page admin">
      <header>
        <h1>Audit</h1>
        <button onClick={read}>Read again</button>
      </header>
      {answer instanceof Error && <p class="notice denied">{answer.message}</p>}
      {answer && "entries" in answer && (
        <section class="card">
          <p class="hint">
            The chain is intact. These are its latest entries; “laneproof audit list” prints them all.
          </p>
          <table class="audit">
            <tbody>
              {answer.entries.toReversed().map(({ position, at, kind, by, details = {} }) => (
                <tr key={position}>
                  <td>{position}</td>
                  <td>{new Date(at).toLocaleString()}</td>
                  <td>{kind}</td>
                  <td>{by}</td>
                  <td>
                    {Object.entries(details)
                      .map(([name, value]) => `${name}: ${String(value)}`)
                      .join(", ")}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      )}
    </div>
  );
}
