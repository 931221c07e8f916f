import type { LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { act } from "../host/api.ts";
import { showPage } from "../state/selection.ts";
import type { Control } from "./control.ts";

export function LaneNotices({ lane, control }: { lane: LaneOverview; control: Control }): VNode {
  const { id, epoch, humanRequest, takeover } = lane;
  const pageId = humanRequest?.pageId;
  return (
    <div class="notices" aria-live="polite">
      {humanRequest && (
        <div class="notice asks">
          <p>
            <strong>The agent asks for a person.</strong> <q>{humanRequest.reason}</q>
          </p>
          {pageId !== undefined && <button onClick={() => showPage(id, pageId)}>Show the page</button>}
          <button onClick={() => void act(`/v1/lanes/${id}/dismiss`)}>Dismiss</button>
        </div>
      )}
      {control === "you" && takeover && (
        <div class="notice yours">
          <p>
            <strong>You have this lane.</strong> <bdi>{takeover.from}</bdi> can neither act nor read until you
            hand it back.
            {takeover.admitted.length > 0 && ` Admitted until then: ${takeover.admitted.join(", ")}.`}
          </p>
        </div>
      )}
      {control === "you" && takeover?.kept && (
        <p class="notice warning">
          The agent’s scripts may still run here. Type no password, and approve only the effects that you
          caused.
        </p>
      )}
      {control === "you" &&
        lane.refusedOrigins.map((origin) => (
          <div class="notice" key={origin}>
            <p>
              This lane was refused <code>{origin}</code>. Admit it only if you sign in there.
            </p>
            <button onClick={() => void act(`/v1/lanes/${id}/admit`, { epoch, admit: [origin] })}>
              Admit until hand-back
            </button>
          </div>
        ))}
      {control === "another-person" && <p class="notice">A person has this lane, in another console.</p>}
      {(control === "lapsed" || control === "expired") && (
        <p class="notice warning">
          The lease has run out, so the lane is shut and will be released soon.{" "}
          {control === "lapsed" ? "Take over again, or hand it back." : "Take over to keep its pages."}
        </p>
      )}
    </div>
  );
}
