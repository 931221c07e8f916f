import type { LaneOverview, LaneSummary, Timeline, TimelineEntry, TimelineKind } from "@laneproof/core";
import { Fragment, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Pager } from "../components/pager.tsx";
import type { Refusal } from "../host/api.ts";
import { address, filterBy, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { ExportButton } from "./export-button.tsx";
import { SearchField } from "./search-field.tsx";
import { TimelineRow } from "./timeline-row.tsx";
import { usePage } from "./use-page.ts";

const KINDS: Record<TimelineKind, string> = {
  pages: "Pages",
  effects: "Effects",
  refusals: "Refusals",
  downloads: "Downloads",
  grants: "Grants",
  dialogs: "Dialogs",
  control: "Control",
};

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const ZONE = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });

/** While one of these matches, a person is about to decide on a row. */
const AIMING = "button:hover, li:has(.decide):is(:hover, :focus-within), dialog[open]";

interface Loaded {
  readonly timeline: Timeline | undefined;
  readonly refusal: Refusal | undefined;
}

/** `summary` outlasts a change of the filters. */
export function useTimeline(id: string, wanted: boolean): Loaded & { summary: LaneSummary | undefined } {
  const { page, refusal } = usePage<Timeline>(wanted ? `/v1/lanes/${id}/timeline` : undefined, [
    "q",
    "kind",
    "before",
  ]);
  const summary = useRef(page?.lane);
  summary.current = page?.lane ?? summary.current;
  return { timeline: page, refusal, summary: summary.current };
}

interface TimelineViewProps extends Loaded {
  readonly id: string;
  /** Nothing if the lane has ended. */
  readonly lane: LaneOverview | undefined;
  readonly decides: boolean;
}

export function TimelineView({ id, lane, timeline, refusal, decides }: TimelineViewProps): VNode {
  const here = useCell(address);
  const { q, kind = "", before } = here.query;
  const body = useRef<HTMLDivElement>(null);
  const place = hrefOf(here);
  useLayoutEffect(() => body.current?.scrollTo(0, 0), [place]);
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="timeline-tools">
        <SearchField label="Search the timeline" />
        <ExportButton id={id} ended={lane === undefined} />
        <div class="kinds" role="group" aria-label="Kinds of entry">
          {Object.entries({ "": "All", ...KINDS }).map(([one, label]) => (
            <button
              key={one}
              aria-pressed={kind.split(",").includes(one)}
              onClick={() => filterBy({ kind: one })}
            >
              {label}
            </button>
          ))}
        </div>
      </div>
      <div ref={body} class="timeline-body" role="group" aria-label="Entries" tabIndex={0}>
        {refusal && (
          <p class="notice denied" role="alert">
            {refusal.message}
          </p>
        )}
        {timeline && <Rows key={place} timeline={timeline} lane={decides ? lane : undefined} />}
        {timeline?.entries.length === 0 && (
          <p class="hint" role="status">
            {q || kind ? "No entry matches." : "There is nothing here."}
          </p>
        )}
        {timeline && (timeline.entries.length > 0 || before) && <Pager next={timeline.next} what="entries" />}
      </div>
    </section>
  );
}

/** New entries go on top, so the rows stay as they are for as long as a person aims at one. */
function Rows({ timeline, lane }: { timeline: Timeline; lane: LaneOverview | undefined }): VNode {
  const list = useRef<HTMLDivElement>(null);
  const shown = useRef(timeline);
  const [, redraw] = useState({});
  const aiming = (): boolean => Boolean(list.current?.querySelector(AIMING));
  if (lane === undefined || !aiming()) shown.current = timeline;
  const behind = shown.current !== timeline;
  useLayoutEffect(() => {
    const timer = behind ? setInterval(() => aiming() || redraw({}), 250) : undefined;
    return () => clearInterval(timer);
  }, [behind]);
  const { entries, gaps } = shown.current;
  return (
    <div ref={list}>
      {entries[0]?.id !== timeline.entries[0]?.id && <span class="tag paused">Paused while you decide</span>}
      {gaps.map((gap) => (
        <p key={gap} class="notice warning">
          {gap}
        </p>
      ))}
      {byDay(entries).map(([day, ofDay]) => (
        <Fragment key={day}>
          <h2>{day}</h2>
          <ul>
            {ofDay.map((entry) => (
              <TimelineRow key={entry.id} entry={entry} lane={lane} />
            ))}
          </ul>
        </Fragment>
      ))}
    </div>
  );
}

function byDay(entries: readonly TimelineEntry[]): [string, TimelineEntry[]][] {
  const days = new Map<string, TimelineEntry[]>();
  for (const entry of entries) {
    const zone = ZONE.formatToParts(entry.at).find(({ type }) => type === "timeZoneName")?.value;
    const day = `${DAY.format(entry.at)} (${zone})`;
    days.set(day, [...(days.get(day) ?? []), entry]);
  }
  return [...days];
}
