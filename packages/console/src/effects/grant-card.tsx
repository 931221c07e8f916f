import type { Grant } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { act } from "../host/api.ts";

interface GrantCardProps {
  readonly grant: Grant;
  readonly laneName?: string;
  /** Whether the person who sees it may decide it. */
  readonly decides: boolean;
}

export function waitingGrants(lanes: readonly { grants: readonly Grant[] }[]): Grant[] {
  return lanes.flatMap(({ grants }) => grants.filter(({ state }) => state === "waiting"));
}

/** An agent's request that waits for a decision. */
export function GrantCard({ grant, laneName, decides }: GrantCardProps): VNode {
  const { id, holder, allows, rule, warning, reason } = grant;
  const [approveEach, setApproveEach] = useState(true);
  // The second half of a double click could land on the card that has moved up.
  const decide = ({ detail }: MouseEvent, call: string, body = {}): void =>
    detail > 1 ? undefined : void act(`/v1/grants/${id}/${call}`, body);
  const granting = { effects: approveEach ? "approve" : "allow" };
  return (
    <li class="effect-card grant-card">
      <span class="facts">
        {laneName !== undefined && <bdi class="holder">{laneName}</bdi>}
        <span>
          <bdi>{holder}</bdi> asks to:
        </span>
      </span>
      <b>{allows}</b>
      {rule && <pre tabIndex={0}>{ruleText(rule)}</pre>}
      <p class="hint reason">
        The agent says: <q>{reason}</q>
      </p>
      {warning !== undefined && <p class="notice warning">{warning}</p>}
      {!decides && <p class="hint">Under this host’s policy, an approver decides it.</p>}
      {decides && rule && (
        <label>
          <input type="checkbox" checked={approveEach} onChange={() => setApproveEach(!approveEach)} />
          Hold each one for approval
        </label>
      )}
      {decides && (
        <div class="buttons">
          <span class="hint">For this lane only.</span>
          <button onClick={(event) => decide(event, "decline")}>Decline</button>
          <button class="primary" onClick={(event) => decide(event, "grant", granting)}>
            Grant
          </button>
        </div>
      )}
    </li>
  );
}

export function GrantLine({ grant: { allows, origin, access, rule, decidedBy } }: { grant: Grant }): VNode {
  return (
    <li title={[allows, rule ? ruleText(rule) : [], `Granted by ${decidedBy}.`].flat().join("\n")}>
      <span class="effect-line">
        <span class="tag">{rule?.effect ?? access}</span>
        <code>
          <b>{rule?.method}</b> {(rule?.url ?? origin).replace(/^https:\/\//, "")}
        </code>
      </span>
    </li>
  );
}

function ruleText({ method, url, query, body, message }: NonNullable<Grant["rule"]>): string {
  const conditions = Object.entries({ query, body, message }).flatMap(([place, fields = {}]) =>
    Object.entries(fields).map(
      ([name, value]) =>
        `${place} ${JSON.stringify(name)} ${value === true ? "is there" : `= ${JSON.stringify(value)}`}`,
    ),
  );
  return [`${method ?? (message ? "MESSAGE" : "Any method:")} ${url}`, ...conditions].join("\n");
}
