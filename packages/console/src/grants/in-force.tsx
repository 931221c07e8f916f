import type { Grant } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { Time } from "../components/time.tsx";
import { SteadyList } from "../decide/steady-list.tsx";
import { call } from "../host/api.ts";
import { ChangeDetails, Matched } from "./change-details.tsx";
import type { GrantListProps } from "./grant-card.tsx";

function grantsInForce(lanes: readonly { grants: readonly Grant[] }[]): Grant[] {
  return lanes.flatMap(({ grants }) =>
    grants.filter(({ state }) => state === "granted" || state === "denied"),
  );
}

/** What people have granted, allowed or denied for the rest of these lanes. It shows nothing while there is none. */
export function GrantsInForce({ lanes, decides, named }: GrantListProps): VNode {
  const [withdrawing, setWithdrawing] = useState<Grant>();
  const items = lanes
    .flatMap((lane) => grantsInForce([lane]).map((grant) => ({ id: grant.id, grant, name: lane.name })))
    .toSorted((a, b) => (a.grant.decidedAt ?? 0) - (b.grant.decidedAt ?? 0));
  return (
    <section class="grants">
      <h2>Granted or denied</h2>
      <SteadyList label="Granted or denied" items={items}>
        {({ grant, name }, gone) => (
          <div class="grant-card">
            <span class="grant-title">
              <span class={`tag ${gone ? "" : grant.state === "denied" ? "denied" : "applied"}`}>
                {gone ? "ended" : tagOf(grant)}
              </span>
              <b>{titleOf(grant)}</b>
            </span>
            {grant.access !== undefined && <p class="grant-words">{grant.allows}</p>}
            <Matched change={grant} />
            <div class="buttons">
              <span class="hint">
                {named && (
                  <>
                    In <bdi>{name}</bdi>,{" "}
                  </>
                )}
                {named ? "by" : "By"} <bdi>{grant.decidedBy}</bdi>, <Time at={grant.decidedAt ?? 0} />
              </span>
              {decides && !gone && <button onClick={() => setWithdrawing(grant)}>Withdraw</button>}
            </div>
          </div>
        )}
      </SteadyList>
      {withdrawing && (
        <Modal
          title={withdrawing.action ? "Withdraw this decision?" : "Withdraw this grant?"}
          confirm="Withdraw"
          onConfirm={() => call(`/v1/grants/${withdrawing.id}/withdraw`, {})}
          onClose={() => setWithdrawing(undefined)}
        >
          <ChangeDetails change={{ ...withdrawing, warning: undefined }} />
          <p>{consequenceOf(withdrawing)}</p>
        </Modal>
      )}
    </section>
  );
}

function titleOf({ action, access, origin }: Grant): string {
  const site = origin.replace(/^https:\/\//, "");
  return action?.name ?? (access ? site : `One action on ${site}`);
}

function tagOf({ action, rule, access }: Grant): string {
  if (action) return action.decision === "allow" ? "allowed" : "denied";
  if (rule && !access) return rule.effect === "approve" ? "with approval" : "allowed";
  return access === "visit" ? "may visit" : "may load";
}

function consequenceOf({ action, access }: Grant): string {
  if (action?.decision === "deny") return "Requests of this action are judged as they were before it.";
  if (action)
    return "Requests of this action are held for approval again. What has left cannot be called back.";
  if (access === "visit")
    return "Pages that show that origin, or run its scripts, are closed with all that was typed in them. What else was granted there ends too.";
  return "Such requests are refused again, also those that are held now. What has left cannot be called back.";
}
