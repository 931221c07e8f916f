import type { LaneOverview, TimelineEntry } from "@laneproof/core";
import type { VNode } from "preact";
import { PageText } from "../components/page-text.tsx";
import { DecideRequest, GrantRefusal } from "../grants/grant-refusal.tsx";
import { hrefOf } from "../state/address.ts";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

interface TimelineRowProps {
  readonly entry: TimelineEntry;
  /** Only if it is open, and this person may grant. */
  readonly lane: LaneOverview | undefined;
}

export function TimelineRow({ entry, lane }: TimelineRowProps): VNode {
  const { at, kind, text, subject, details, effect } = entry;
  return (
    <li class={`entry ${effect?.state ?? ""}`} data-kind={kind} tabIndex={-1}>
      <time dateTime={new Date(at).toISOString()}>{CLOCK.format(at)}</time>
      <div>
        <p>
          <strong>
            {effect ? (
              <a href={hrefOf({ section: "effects", path: [effect.id] })}>
                <PageText text={text} />
              </a>
            ) : (
              <PageText text={text} />
            )}
          </strong>{" "}
          {subject !== undefined && (
            <code>
              <PageText text={subject} />
            </code>
          )}
        </p>
        {details.length > 0 && (
          <p class="hint">
            <PageText text={details.join(" ")} />
          </p>
        )}
        {lane && <Offer entry={entry} lane={lane} />}
      </div>
    </li>
  );
}

function Offer({
  entry: { refusal, effect, grant },
  lane,
}: {
  entry: TimelineEntry;
  lane: LaneOverview;
}): VNode | null {
  if (refusal) return <GrantRefusal lane={lane.id} refusal={refusal} />;
  if (effect?.state === "denied" && !effect.decided)
    return <GrantRefusal lane={lane.id} refusal={{ effect: effect.id }} />;
  const waiting = lane.grants.find(({ id, state }) => id === grant?.id && state === "waiting");
  return waiting ? <DecideRequest grant={waiting} /> : null;
}
