import type { LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { Decide } from "../decide/decide.tsx";
import { SteadyList } from "../decide/steady-list.tsx";
import { act } from "../host/api.ts";
import { showPage } from "../state/selection.ts";
import type { Control } from "./control.ts";

export function LaneNotices({ lane, control }: { lane: LaneOverview; control: Control }): VNode {
  const { id, humanRequest, takeover } = lane;
  const pageId = humanRequest?.pageId;
  return (
    <div class="notices" aria-live="polite">
      {humanRequest && (
        <div class="notice asks">
          <p>
            <strong>The agent asks for a person.</strong> <q>{humanRequest.reason}</q>
          </p>
          {pageId !== undefined && <button onClick={() => showPage(id, pageId)}>Show the page</button>}
          <Decide
            subject={`dismiss ${id} ${humanRequest.at}`}
            onDecide={() => act(`/v1/lanes/${id}/dismiss`)}
          >
            Dismiss
          </Decide>
        </div>
      )}
      {control === "you" && takeover && (
        <div class="notice yours">
          <p>
            <strong>You have this lane.</strong> <bdi>{takeover.from}</bdi> can neither act nor read until you
            hand it back.
            {takeover.admitted.length > 0 && ` Admitted until then: ${takeover.admitted.join(", ")}.`}
            {takeover.reason !== undefined && (
              <span class="reason">
                The agent asked: <q>{takeover.reason}</q>
              </span>
            )}
          </p>
        </div>
      )}
      {control === "you" && takeover?.kept && (
        <p class="notice warning">
          The agent’s scripts may still run here. Type no password, and approve only the effects that you
          caused.
        </p>
      )}
      {control === "you" && <RefusedOrigins lane={lane} />}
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

function RefusedOrigins({ lane: { id, epoch, refusedOrigins, takeover } }: { lane: LaneOverview }): VNode {
  const items = refusedOrigins.toReversed().map((origin) => ({ id: origin }));
  return (
    <SteadyList label="Refused origins" items={items}>
      {({ id: origin }, gone) => (
        <div class="notice">
          <p>
            This lane was refused <code>{origin}</code>.{" "}
            {gone
              ? takeover?.admitted.includes(origin) && "It is admitted."
              : "Admit it only if you sign in there."}
          </p>
          <Decide
            subject={`admit ${origin}`}
            onDecide={() => act(`/v1/lanes/${id}/admit`, { epoch, admit: [origin] })}
          >
            Admit until hand-back
          </Decide>
        </div>
      )}
    </SteadyList>
  );
}
