import type { PolicyStatus } from "@laneproof/core";
import type { ComponentChildren, VNode } from "preact";
import { whyReadOnly } from "../host/caller.ts";

/** The frame of each administration page. Where it says that the page is read-only, the page disables what writes. */
export function AdminPage(props: {
  title: string;
  status: PolicyStatus;
  children: ComponentChildren;
}): VNode {
  const { policy } = props.status;
  const readOnly = whyReadOnly(props.status);
  return (
    <div class="page admin">
      <header>
        <h1>{props.title}</h1>
        <span class="hint">Version {policy?.version} is in force</span>
      </header>
      {readOnly !== undefined && <p class="notice">{readOnly}</p>}
      {policy?.expired && <p class="notice denied">The policy has expired, so no lane can do anything.</p>}
      {policy?.problem && <p class="notice warning">{policy.problem.message}</p>}
      {props.children}
    </div>
  );
}

/** Why the host gave nothing for the address. */
export function Refused({ refusal }: { refusal: Error | undefined }): VNode | null {
  if (refusal === undefined) return null;
  return (
    <p class="notice denied" role="alert">
      {refusal.message}
    </p>
  );
}
