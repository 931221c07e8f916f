import type { OpenEffect, LaneOverview, LaneSummary } from "@laneproof/core";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { Empty } from "../components/empty.tsx";
import { Time } from "../components/time.tsx";
import { LaneEffects } from "../effects/lane-effects.tsx";
import { address, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { ENDED } from "../timeline/ended-lanes.tsx";
import { TimelineView, useTimeline } from "../timeline/timeline-view.tsx";
import { useControl } from "./control.ts";
import { LaneButtons } from "./lane-buttons.tsx";
import { LaneFacts } from "./lane-facts.tsx";
import { LaneNotices } from "./lane-notices.tsx";
import { Panel } from "./panel.tsx";

interface LanePageProps {
  readonly id: string;
  /** Nothing once the host no longer lists the lane. */
  readonly overview: LaneOverview | undefined;
  readonly open: readonly OpenEffect[];
  readonly decides: boolean;
}

/** One frame for a lane's live view and its timeline, open or ended, so that what waits beside them never moves. */
export function LanePage({ id, overview, open, decides }: LanePageProps): VNode | null {
  const lane = overview?.state === "released" ? undefined : overview;
  const controlOf = useControl();
  const control = lane && controlOf(lane);
  const showsTimeline = useCell(address).path[1] === "timeline" || lane === undefined;
  const { timeline, summary, refusal } = useTimeline(id, showsTimeline);
  const name = useRef<string>(undefined);
  name.current = overview?.name ?? summary?.name ?? name.current;

  if (overview === undefined && (refusal?.code === "UNAVAILABLE" || refusal?.code === "OTHER_HOST"))
    return <NoSuchLane id={id} elsewhere={refusal.code === "OTHER_HOST" ? refusal.message : undefined} />;
  if (name.current === undefined && refusal === undefined) return null;
  return (
    <div class="lane" data-control={control} tabIndex={-1}>
      <header>
        <div class="title">
          <h1 title={name.current}>
            <bdi>{name.current ?? id}</bdi>
          </h1>
          {lane && control ? <LaneFacts lane={lane} control={control} /> : <Ending summary={summary} />}
        </div>
        {lane && (
          <nav class="sections" aria-label="Views of this lane">
            <a href={hrefOf({ section: "lanes", path: [id] })} aria-current={!showsTimeline && "page"}>
              Browser
            </a>
            <a
              href={hrefOf({ section: "lanes", path: [id, "timeline"] })}
              aria-current={showsTimeline && "page"}
            >
              Timeline
            </a>
          </nav>
        )}
        {lane && control && <LaneButtons lane={lane} control={control} open={open} />}
      </header>
      <div class="columns">
        <div class="lane-main">
          {lane && control && <LaneNotices lane={lane} control={control} />}
          {lane && !showsTimeline ? (
            <Panel lane={lane} inControl={control === "you"} />
          ) : (
            <TimelineView id={id} lane={lane} timeline={timeline} refusal={refusal} decides={decides} />
          )}
        </div>
        <LaneEffects laneId={id} open={open} grants={lane?.grants ?? []} decides={decides} />
      </div>
    </div>
  );
}

function Ending({ summary }: { summary: LaneSummary | undefined }): VNode {
  return (
    <span class="facts ending" role="status">
      <strong>{summary?.ended ? "Ended" : "Waiting for its record"}</strong>
      {summary?.ended && (
        <>
          <span>{summary.ending}</span>
          <Time at={summary.ended.at} />
        </>
      )}
    </span>
  );
}

function NoSuchLane({ id, elsewhere }: { id: string; elsewhere: string | undefined }): VNode {
  if (elsewhere !== undefined) return <Empty title="This lane is on another host">{elsewhere}</Empty>;
  return (
    <Empty title="There is no such lane">
      This host has no lane <code>{id.slice(0, 60)}</code>. The address is wrong, or the lane ended long ago
      and has been deleted.{" "}
      <a href={hrefOf({ section: "lanes", path: [ENDED] })}>Search those that have ended</a>.
    </Empty>
  );
}
