import type { Effect } from "../schemas/effect.ts";
import { type LaneEnd, type LaneStory, refusalKind } from "../schemas/lane-record.ts";
import { counted } from "./counted.ts";
import { summaryOf } from "./ended-lanes.ts";
import type { Timeline, TimelineEntry } from "./entries.ts";
import { searchable, type TimelineQuery } from "./query.ts";
import { type Context, tellBrowsing, tellEffect, tellEnd, tellEvent, type Told } from "./sentences.ts";

export interface TimelineSources {
  readonly story: LaneStory;
  /** Oldest first. */
  readonly effects: readonly Effect[];
  readonly ended?: LaneEnd | undefined;
}

/** Something that happened. It is put into words only if the page that is asked for gets that far. */
interface Placed {
  readonly id: string;
  readonly at: number;
  readonly epoch: number;
  readonly tell: () => Told | undefined;
}

/** One page of all that happened in a lane, newest first. */
export function timelineOf(sources: TimelineSources, query: TimelineQuery): Timeline {
  const { lane, declaration } = sources.story.facts;
  const entries: TimelineEntry[] = [];
  for (const { tell, ...place } of newestFirst(sources)) {
    if (query.before !== undefined && place.id >= query.before) continue;
    const told = tell();
    if (told && matches(told, query) && entries.push({ ...place, ...told }) > query.limit) break;
  }
  return {
    lane: summaryOf({ ...lane, owner: declaration.owner, ended: sources.ended }),
    entries: entries.slice(0, query.limit),
    gaps: gapsIn(sources),
    next: entries.length > query.limit ? entries[query.limit - 1]?.id : undefined,
  };
}

function newestFirst({ story, effects, ended }: TimelineSources): Placed[] {
  const { history, browsing = [], leftOut, repeats } = story;
  const context: Context = {
    holders: new Map(history.flatMap((event) => (event.kind === "acquired" ? [[event.epoch, event]] : []))),
    timesOf: (refusal) => repeats?.get(refusalKind(refusal)) ?? 1,
  };
  const placed = [
    ...inOrder("a", 0, history, (event) => tellEvent(event, context)),
    ...inOrder("b", leftOut?.browsing ?? 0, browsing, (event) => tellBrowsing(event, context)),
    ...effects.map((effect) => ({
      id: `${digits(effect.createdAt, 14)}c${effect.id}`,
      at: effect.createdAt,
      epoch: effect.epoch,
      tell: () => tellEffect(effect, context),
    })),
  ];
  if (ended) {
    const epoch = history.at(-1)?.epoch ?? 1;
    placed.push({ id: "9".repeat(14), at: Date.parse(ended.at), epoch, tell: () => tellEnd(ended) });
  }
  return placed.toSorted((a, b) => (a.id < b.id ? 1 : -1));
}

/** The events of one log keep their order, even if the clock was set back between them. */
function inOrder<Event extends { at: string; epoch: number }>(
  log: string,
  first: number,
  events: readonly Event[],
  tell: (event: Event) => Told | undefined,
): Placed[] {
  let latest = 0;
  return events.map((event, index) => {
    const at = Date.parse(event.at);
    latest = Math.max(latest, at);
    return {
      id: `${digits(latest, 14)}${log}${digits(first + index, 10)}`,
      at,
      epoch: event.epoch,
      tell: () => tell(event),
    };
  });
}

function digits(value: number, length: number): string {
  return String(Math.trunc(value)).padStart(length, "0");
}

function matches(
  { kind, text, subject, details, effect, grant }: Told,
  { kinds, words }: TimelineQuery,
): boolean {
  // A change that was denied is also a refusal, and only its effect has its path.
  const wanted = (one: Told["kind"]): boolean =>
    one === kind || (one === "refusals" && effect?.state === "denied");
  if (kinds.length > 0 && !kinds.some(wanted)) return false;
  if (words.length === 0) return true;
  const all = searchable(
    [kind, text, subject, readable(subject), ...details, effect?.id, effect?.state, grant?.id].join(" "),
  );
  return words.every((word) => all.includes(word));
}

/** People search for a path as their browser shows it. */
function readable(address = ""): string {
  try {
    return address.includes("%") ? decodeURI(address) : "";
  } catch {
    return "";
  }
}

function gapsIn({ story: { leftOut: { browsing, deniedEffects } = {} }, ended }: TimelineSources): string[] {
  return [
    browsing
      ? `Past the limit on pages and dialogs, the oldest were dropped: ${counted(browsing, "line")}.`
      : [],
    deniedEffects
      ? `Past the limit on denied changes, the latest are only counted as refusals: ${counted(deniedEffects, "change")}.`
      : [],
    ended?.cleanup === "not-observed"
      ? "The host died with this lane open. Its last pages may be missing, and so are the counts of repeated refusals."
      : [],
  ].flat();
}
