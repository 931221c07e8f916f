import type { DraftPage, DraftStatus, DraftView } from "@laneproof/core";
import type { VNode } from "preact";
import { Pager } from "../components/pager.tsx";
import { SteadyList } from "../decide/steady-list.tsx";
import type { HostView } from "../host/host-view.ts";
import { address, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { usePage } from "../timeline/use-page.ts";
import { AdminPage, Refused } from "./admin-page.tsx";
import { DraftCard, DraftSummary, GoneDraft } from "./draft-card.tsx";
import { ChoiceFilter, Filters, TextFilter } from "./filters.tsx";
import { Rejection } from "./rejection.tsx";

const STATES: Record<DraftStatus, string> = {
  open: "Open",
  approved: "Approved",
  published: "Published",
  rejected: "Rejected",
  withdrawn: "Withdrawn",
  overtaken: "Overtaken",
};

export function ReviewsSection({ status }: HostView): VNode {
  const [id] = useCell(address).path;
  return (
    <AdminPage title="Reviews" status={status}>
      {id === undefined ? <AllDrafts status={status} /> : <OneDraft id={id} status={status} />}
      <Rejection person={status.caller.name ?? ""} />
    </AdminPage>
  );
}

function OneDraft({ id, status }: { id: string } & Pick<HostView, "status">): VNode {
  const { page: draft, refusal } = usePage<DraftView>(`/v1/policy/drafts/${id}`, []);
  return (
    <>
      <a class="back" href={hrefOf({ section: "reviews" })}>
        All drafts
      </a>
      <Refused refusal={refusal} />
      {draft && <DraftCard draft={draft} status={status} whole />}
    </>
  );
}

function AllDrafts({ status }: Pick<HostView, "status">): VNode {
  const { query } = useCell(address);
  const { page, refusal } = usePage<DraftPage>("/v1/policy/drafts", ["state", "author", "before"]);
  const narrowed = Boolean(query.state ?? query.author ?? query.before);
  const isCurrent = (draft: DraftView): boolean => draft.unseen || draft.outcome === undefined;
  const earlier = page?.drafts.filter((draft) => !isCurrent(draft)) ?? [];
  const none = narrowed
    ? earlier.length === 0 && "No draft matches."
    : "No draft waits. Edit the policy, or restore a version from the history.";
  return (
    <>
      <Filters what="drafts">
        <ChoiceFilter name="state" label="State" choices={STATES} />
        <TextFilter name="author" label="Author" />
      </Filters>
      <Refused refusal={refusal} />
      {page && (
        <SteadyList
          key={JSON.stringify(query)}
          label="Drafts that wait"
          items={page.drafts.filter(isCurrent).toReversed()}
          empty={none && <p class="hint">{none}</p>}
        >
          {(draft, gone) =>
            gone ? <GoneDraft draft={draft} status={status} /> : <DraftCard draft={draft} status={status} />
          }
        </SteadyList>
      )}
      {earlier.length > 0 && (
        <section class="earlier" aria-label="Earlier drafts">
          <h2>Earlier drafts</h2>
          <ul class="card">
            {earlier.map((draft) => (
              <li key={draft.id} aria-label={draft.id}>
                <DraftSummary draft={draft} status={status} />
              </li>
            ))}
          </ul>
          <Pager next={page?.next} what="drafts" />
        </section>
      )}
    </>
  );
}
