import type { DraftView, PolicyStatus, VersionPage, VersionView } from "@laneproof/core";
import type { VNode } from "preact";
import { Pager } from "../components/pager.tsx";
import { Time } from "../components/time.tsx";
import { Decide } from "../decide/decide.tsx";
import { SteadyList } from "../decide/steady-list.tsx";
import { act } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";
import type { HostView } from "../host/host-view.ts";
import { address, go, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { usePage } from "../timeline/use-page.ts";
import { AdminPage, Refused } from "./admin-page.tsx";
import { DifferenceTable } from "./difference-table.tsx";
import { Filters, TextFilter } from "./filters.tsx";

/** The page of the history that begins with a version. */
export function hrefOfVersion(version: number): string {
  return hrefOf({ section: "history", query: { before: String(version + 1) } });
}

export function HistorySection({ status }: HostView): VNode {
  const { query } = useCell(address);
  const { page, refusal } = usePage<VersionPage>("/v1/policy/versions", ["person", "q", "before"]);
  const none = page?.next === undefined ? "No version matches." : `No version back to ${page.next} matches.`;
  return (
    <AdminPage title="History" status={status}>
      <Filters what="versions">
        <TextFilter name="q" label="Search" placeholder="any words" />
        <TextFilter name="person" label="Person" />
      </Filters>
      <Refused refusal={refusal} />
      {page && (
        <>
          <SteadyList
            key={JSON.stringify(query)}
            label="Versions"
            items={page.versions.map((view) => ({ ...view, id: String(view.version) }))}
            empty={<p class="hint">{none}</p>}
          >
            {(view) => <VersionCard view={view} status={status} />}
          </SteadyList>
          <Pager next={page.next} what="versions" />
        </>
      )}
    </AdminPage>
  );
}

function VersionCard({ view, status }: { view: VersionView; status: PolicyStatus }): VNode {
  const { version, issuedAt, change, difference, draft } = view;
  const restore = async (): Promise<void> => {
    const made = await act<DraftView>("/v1/policy/drafts", { restores: version });
    if (made) go({ section: "reviews", path: [made.id] });
  };
  return (
    <section class="card version" aria-label={`Version ${version}`}>
      <header>
        <h2>Version {version}</h2>
        <span class="facts">
          {draft && <a href={hrefOf({ section: "reviews", path: [draft] })}>{draft}</a>}
          <Time at={issuedAt} />
        </span>
        {version === status.policy?.version ? (
          <span class="tag applied">in force</span>
        ) : (
          <Decide
            subject={`restore ${version}`}
            disabled={whyReadOnly(status) !== undefined}
            onDecide={restore}
          >
            Restore
          </Decide>
        )}
      </header>
      <p class="hint">
        {originInWords(view)}
        {change.restores !== undefined && ` It restores version ${change.restores}.`}
      </p>
      {change.note && <bdi class="note">{change.note}</bdi>}
      <DifferenceTable difference={difference} />
    </section>
  );
}

function originInWords({ change: { kind, author, reviewer }, publisher }: VersionView): string {
  if (kind === "founding") return "Founded by the operator.";
  if (kind === "signing") return "Signed with the policy's key, with no review.";
  if (kind !== "review") return `A ${kind}, published by ${author}. It needs no review.`;
  const published = publisher
    ? `, published by ${publisher}.`
    : ". This host has no record of who published it.";
  return `Written by ${author}, approved by ${reviewer}${published}`;
}
