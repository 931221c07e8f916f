import type { EndedLanes, LaneSummary } from "@laneproof/core";
import type { VNode } from "preact";
import { Pager } from "../components/pager.tsx";
import { Time } from "../components/time.tsx";
import { useAnswer } from "../host/api.ts";
import { address, hrefOf } from "../state/address.ts";
import { SearchField } from "./search-field.tsx";
import { usePage } from "./use-page.ts";

/** The list's place among the addresses of lanes. */
export const ENDED = "ended";

export function EndedLanesPage(): VNode {
  const { page, refusal } = usePage<EndedLanes>("/v1/ended-lanes", ["q", "before"]);
  return (
    <div class="page ended-page" tabIndex={-1}>
      <h1>Ended lanes</h1>
      <SearchField label="Search by name or owner" />
      {refusal && (
        <p class="notice denied" role="alert">
          {refusal.message}
        </p>
      )}
      {page?.lanes.length === 0 && (
        <p class="hint">
          {address.value.query.q ? "No ended lane matches." : "No lane has ended, or they have been deleted."}
        </p>
      )}
      {page && page.lanes.length > 0 && <Rows lanes={page.lanes} />}
      {page && (page.lanes.length > 0 || address.value.query.before) && (
        <Pager next={page.next} what="lanes" />
      )}
    </div>
  );
}

export function LatestEndedLanes(): VNode | null {
  const page = useAnswer<EndedLanes>("/v1/ended-lanes?limit=4");
  if (!page?.lanes.length) return null;
  return (
    <section class="latest-ended">
      <h2>The last to end</h2>
      <Rows lanes={page.lanes} />
      {page.next !== undefined && <a href={hrefOf({ section: "lanes", path: [ENDED] })}>See them all</a>}
    </section>
  );
}

function Rows({ lanes }: { lanes: readonly LaneSummary[] }): VNode {
  return (
    <ul class="ended-lanes" aria-label="Ended lanes">
      {lanes.map(({ id, name, owner, ended, ending }) => (
        <li key={id}>
          <a href={hrefOf({ section: "lanes", path: [id, "timeline"] })}>
            <bdi class="name">{name}</bdi>
            <span
              class={`tag ${ended?.reason === "completed" ? "answered" : ended?.reason === "cancelled" ? "" : "warning"}`}
            >
              {ending}
            </span>
            <span class="facts">
              <bdi class="holder">{owner}</bdi>
              {ended && <Time at={ended.at} />}
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}
