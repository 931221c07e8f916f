import type { Grant, LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Decide } from "../decide/decide.tsx";
import { SteadyList } from "../decide/steady-list.tsx";
import { act } from "../host/api.ts";
import { ChangeDetails } from "./change-details.tsx";
import { grantHeadline } from "./words.ts";

export interface GrantListProps {
  readonly lanes: readonly Pick<LaneOverview, "id" | "name" | "grants">[];
  /** Whether the person who sees it may decide. */
  readonly decides: boolean;
  /** Whether each item names its lane. */
  readonly named?: boolean;
}

export function waitingGrants(lanes: readonly { grants: readonly Grant[] }[]): Grant[] {
  return lanes.flatMap(({ grants }) => grants.filter(({ state }) => state === "waiting"));
}

/** The agents' requests that wait for a decision. It shows nothing while there are none. */
export function GrantRequests({ lanes, decides, named }: GrantListProps): VNode {
  const items = lanes
    .flatMap((lane) => waitingGrants([lane]).map((grant) => ({ id: grant.id, grant, name: lane.name })))
    .toSorted((a, b) => a.grant.createdAt - b.grant.createdAt);
  return (
    <section class="grants">
      <h2>Requests for permission</h2>
      <SteadyList label="Requests for permission" items={items}>
        {({ grant, name }, gone) => (
          <GrantCard grant={grant} laneName={named ? name : undefined} decides={decides} gone={gone} />
        )}
      </SteadyList>
    </section>
  );
}

interface GrantCardProps {
  readonly grant: Grant;
  readonly laneName: string | undefined;
  readonly decides: boolean;
  readonly gone: boolean;
}

function GrantCard({ grant, laneName, decides, gone }: GrantCardProps): VNode {
  const { id, holder, rule, reason } = grant;
  const [approveEach, setApproveEach] = useState(true);
  const [decided, setDecided] = useState<Grant>();
  const decide = async (call: string, body = {}): Promise<void> =>
    setDecided(await act<Grant>(`/v1/grants/${id}/${call}`, body));
  const effects = approveEach ? "approve" : "allow";
  const waits = !gone && decided === undefined;
  return (
    <div class="grant-card" data-waits={waits}>
      <span class="facts">
        {laneName !== undefined && <bdi class="holder">{laneName}</bdi>}
        <span class="holder">
          <bdi>{holder}</bdi> asks to:
        </span>
      </span>
      <ChangeDetails change={grant} reason={reason} />
      {decides && rule && (
        <label class="grant-option">
          <input
            type="checkbox"
            checked={approveEach}
            disabled={!waits}
            onChange={() => setApproveEach(!approveEach)}
          />
          Hold each one for approval
        </label>
      )}
      <div class="buttons">
        <span class="hint" role="status">
          {waits && (decides ? "For this lane only." : "Under this host’s policy, an approver decides it.")}
          {!waits && (decided ? `${grantHeadline(decided)}.` : "It no longer waits.")}
        </span>
        {decides && waits && (
          <>
            <Decide subject={`${id} Decline`} onDecide={() => decide("decline")}>
              Decline
            </Decide>
            <Decide subject={`${id} Grant`} class="primary" onDecide={() => decide("grant", { effects })}>
              Grant
            </Decide>
          </>
        )}
      </div>
    </div>
  );
}
