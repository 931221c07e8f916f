import type { AuditPage } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Pager } from "../components/pager.tsx";
import { Time } from "../components/time.tsx";
import { Refusal } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { usePolled } from "../host/polled.ts";
import { address } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { Refused } from "./admin-page.tsx";
import { AuditTable, KINDS } from "./audit-table.tsx";
import { Filters, TextFilter, TimeFilter } from "./filters.tsx";

const PAGE = 50;
const FILTERS = ["q", "kind", "by", "since", "until", "before"];
const FAMILIES = ["policy.", "actor.", "effect.", "grant.", "lane.", "person.", "sessions.", "call."];

/** The rows stay still while they are read. Only the check of the chain is repeated. */
export function AuditSection({ status }: HostView): VNode {
  const [readings, setReadings] = useState(0);
  const given = Object.entries(useCell(address).query).filter(([name]) => FILTERS.includes(name));
  const path = `/v1/audit?${new URLSearchParams([...(given as string[][]), ["limit", String(PAGE)]]).toString()}`;
  const page = usePolled<AuditPage>(path, readings, false);
  const check = usePolled<AuditPage>("/v1/audit?limit=1", page);
  const damage = check instanceof Refusal && check.code === "STORE_FAILED" ? check : undefined;
  const shown = page instanceof Error ? page : (damage ?? page);
  return (
    <div class="page admin audit">
      <header>
        <h1>Audit</h1>
        <button onClick={() => setReadings(readings + 1)}>Read again</button>
      </header>
      <Filters what="entries">
        <TextFilter name="q" label="Search" placeholder="a lane, or words" />
        <TextFilter name="kind" label="Kind" suggestions={[...FAMILIES, ...Object.keys(KINDS)].toSorted()} />
        <TextFilter name="by" label="Who" />
        <TimeFilter name="since" label="From" end="first" />
        <TimeFilter name="until" label="Until" end="last" />
      </Filters>
      {shown === undefined && <p class="hint">Checking the chain…</p>}
      {shown instanceof Error && <Refused refusal={shown} />}
      {shown && "entries" in shown && (
        <>
          <Verdict page={shown} check={check instanceof Error ? undefined : check} />
          {shown.entries.length > 0 && (
            <AuditTable entries={shown.entries.toReversed()} caller={status.caller} />
          )}
          {shown.entries.length < PAGE && shown.next !== undefined ? (
            <p class="notice">
              The search went back to entry {count(shown.next)}. “Older entries” goes on from there.
            </p>
          ) : (
            shown.entries.length === 0 && <p class="hint">No entry matches.</p>
          )}
          <Pager next={shown.next} what="entries" />
        </>
      )}
    </div>
  );
}

function Verdict({ page, check }: { page: AuditPage; check: AuditPage | undefined }): VNode {
  const { checked } = check && check.checked.through >= page.checked.through ? check : page;
  const newer = checked.through - page.checked.through;
  return (
    <p class="hint">
      The chain is intact: all {count(checked.entries)} entries were checked on <Time at={checked.at} />.
      {newer > 0 && ` ${count(newer)} came after this page was read.`}
    </p>
  );
}

function count(number: number): string {
  return number.toLocaleString("en");
}
