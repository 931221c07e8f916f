import type { Edition } from "@laneproof/core";
import type { VNode } from "preact";
import { useAnswer } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { hrefOf } from "../state/address.ts";
import { Actors } from "./actors.tsx";
import { AdminPage } from "./admin-page.tsx";
import { Invitation } from "./invitation.tsx";
import { OwnCredential } from "./own-credential.tsx";

export function AccessSection({ status }: HostView): VNode {
  const readsPolicy = status.caller.roles?.some((role) => role !== "approver");
  const edition = useAnswer<Edition>(readsPolicy ? "/v1/policy/versions/current" : undefined);
  const readOnly = whyReadOnly(status) !== undefined;
  return (
    <AdminPage title="Access" status={status}>
      <OwnCredential status={status} />
      {edition && <Actors edition={edition} readOnly={readOnly} />}
      {edition && (
        <section class="card" aria-label="People">
          <header>
            <h2>People</h2>
            {!readOnly && (
              <a href={hrefOf({ section: "policy", query: { show: "people" } })}>Add or remove people</a>
            )}
          </header>
          <ul class="stack">
            {edition.people.map((person) => (
              <li key={person.name} class="row" aria-label={person.name}>
                <strong>{person.name}</strong>
                <span class="hint">{person.roles.join(", ")}</span>
                <Invitation person={person} people={edition.people} status={status} />
              </li>
            ))}
          </ul>
        </section>
      )}
    </AdminPage>
  );
}
