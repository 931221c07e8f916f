import type { Effect, LaneOverview } from "@laneproof/core";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { waitingGrants } from "../grants/grant-card.tsx";
import type { HostView } from "../host/host-view.ts";
import { address, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { ENDED } from "../timeline/ended-lanes.tsx";
import { useControl } from "./control.ts";
import { LaneFacts } from "./lane-facts.tsx";

/** Up to so many lanes are taken in at a glance. */
const MOST_WITHOUT_FILTER = 6;

/** The open lanes, in the order in which they opened. The list is one Tab stop, and the arrow keys move in it. */
export function LaneList({ lanes, effects }: HostView): VNode {
  const { section, path } = useCell(address);
  const currentId = section === "lanes" ? path[0] : undefined;
  const controlOf = useControl();
  const [search, setSearch] = useState("");
  const [onlyWaiting, setOnlyWaiting] = useState(false);
  const [focusedId, setFocusedId] = useState<string>();
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => scrollToCurrent(list.current), [currentId]);

  const openOf = (lane: LaneOverview): Effect[] => effects.filter((effect) => effect.lane === lane.id);
  const waiting = lanes.filter((lane) => waits(lane, openOf(lane)));
  const words = search.toLowerCase().split(/\s+/);
  const shown = (onlyWaiting ? waiting : lanes).filter(({ id, name, holder }) =>
    words.every((word) => id === word || `${name} ${holder ?? ""}`.toLowerCase().includes(word)),
  );
  const tabStop = [focusedId, currentId].find((id) => shown.some((lane) => lane.id === id)) ?? shown[0]?.id;
  const filtered = search !== "" || onlyWaiting;

  return (
    <div class="lanes">
      {(lanes.length > MOST_WITHOUT_FILTER || filtered) && (
        <div class="lane-filter">
          <input
            type="search"
            aria-label="Find an open lane"
            placeholder="Find a lane"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <button
            aria-pressed={onlyWaiting}
            data-any={waiting.length > 0}
            onClick={() => setOnlyWaiting(!onlyWaiting)}
          >
            {waiting.length} waiting
          </button>
        </div>
      )}
      <ul ref={list} class="lane-list" aria-label="Lanes" onKeyDown={moveFocus}>
        {shown.map((lane) => (
          <li key={lane.id}>
            <a
              href={hrefOf({ section: "lanes", path: [lane.id] })}
              tabIndex={lane.id === tabStop ? 0 : -1}
              data-control={controlOf(lane)}
              aria-current={lane.id === currentId}
              onFocus={() => setFocusedId(lane.id)}
            >
              <bdi class="name">{lane.name}</bdi>
              <LaneFacts lane={lane} control={controlOf(lane)} />
              <Tags lane={lane} open={openOf(lane).length} />
            </a>
          </li>
        ))}
        {filtered && shown.length === 0 && <li class="hint">No open lane matches.</li>}
      </ul>
      <a
        class="to-ended"
        href={hrefOf({ section: "lanes", path: [ENDED] })}
        aria-current={currentId === ENDED}
      >
        Ended lanes
      </a>
    </div>
  );
}

function Tags({ lane, open }: { lane: LaneOverview; open: number }): VNode {
  return (
    <span class="tags">
      {lane.humanRequest && <span class="tag asks">needs you</span>}
      {waitingGrants([lane]).length > 0 && <span class="tag asks">asks for permission</span>}
      {open > 0 && (
        <span class="tag held">
          {open} open {open === 1 ? "effect" : "effects"}
        </span>
      )}
    </span>
  );
}

function waits(lane: LaneOverview, open: readonly Effect[]): boolean {
  return (
    lane.humanRequest !== undefined ||
    waitingGrants([lane]).length > 0 ||
    open.some(({ state }) => state !== "in-flight")
  );
}

function moveFocus(event: KeyboardEvent): void {
  const links = [...(event.currentTarget as HTMLElement).querySelectorAll("a")];
  const at = links.findIndex((link) => link === event.target);
  const places: Record<string, number> = {
    ArrowUp: at - 1,
    ArrowLeft: at - 1,
    ArrowDown: at + 1,
    ArrowRight: at + 1,
    Home: 0,
    End: links.length - 1,
  };
  const to = places[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  links[to]?.focus();
}

/** `scrollIntoView` would also scroll a phone's page, and move the place where the next Tab starts. */
function scrollToCurrent(list: HTMLElement | null): void {
  const link = list?.querySelector("[aria-current=true]")?.getBoundingClientRect();
  if (!list || !link) return;
  const box = list.getBoundingClientRect();
  list.scrollBy(
    Math.min(link.left - box.left, 0) || Math.max(link.right - box.right, 0),
    Math.min(link.top - box.top, 0) || Math.max(link.bottom - box.bottom, 0),
  );
}
