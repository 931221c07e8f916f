import {
  type Effect,
  type Epoch,
  formatOriginPattern,
  type Handoff,
  LaneproofError,
  type OriginPattern,
  staleEpoch,
} from "@laneproof/core";
import { handOn } from "../lane/handoff.ts";
import type { Lane } from "../lane/lane.ts";
import { digestOf, newToken } from "../token.ts";
import type { Trace } from "../tracing.ts";
import type { Spell } from "./takeover.ts";

const MOST_ADMITTED = 20;

interface Change {
  readonly epoch: Epoch;
  readonly pages: NonNullable<Handoff["pages"]>;
}

/** No lease's token is in it: a person acts through the console, and the agent's operator fetches the agent's. */
export interface ChangedHands {
  readonly holder: string;
  readonly epoch: Epoch;
  readonly pages: Change["pages"];
  readonly pending: Effect[];
}

/** Gives the lane to a person. The `key` is what their console shows in order to act. */
export async function takeOver(
  lane: Lane,
  { epoch, pages, admit }: Change & { admit: OriginPattern[] },
  trace: Trace,
): Promise<ChangedHands & { key: string }> {
  const { tenure, takeover, presentation } = lane.parts;
  const { state } = tenure;
  const before = takeover.current;
  const holder = before?.holder ?? nameForPerson(lane);
  const from = before?.from ?? ("holder" in state ? state.holder : "");
  const admitted = joined(before?.admitted ?? [], admit);
  const key = newToken();

  const handing = handOn(lane, epoch, { epoch, to: holder, pages }, trace);
  // A handoff raises the epoch at once or not at all, and the pages that it reloads already need the admitted origins.
  if (tenure.state.epoch !== state.epoch) {
    takeover.begin({ epoch: tenure.state.epoch, holder, from, keyDigest: digestOf(key), admitted: [] });
    admitOrigins(lane, tenure.state.epoch, admitted);
    presentation.humanRequest = undefined;
  }
  const handed = await handing;
  return { holder, epoch: handed.lease.epoch, pages: handed.pages, pending: handed.pending, key };
}

export function admitOrigins(lane: Lane, epoch: Epoch, origins: readonly OriginPattern[]): void {
  const { admitted } = spellOf(lane, epoch);
  for (const pattern of joined(admitted, origins).slice(admitted.length)) {
    admitted.push(pattern);
    lane.parts.journal.add(epoch, { kind: "admitted", origin: formatOriginPattern(pattern) });
  }
}

export async function handBack(lane: Lane, change: Change, trace: Trace): Promise<ChangedHands> {
  const spell = spellOf(lane, change.epoch);
  const { epoch, from } = spell;
  const { lease, pages, pending } = await handOn(
    lane,
    epoch,
    { epoch, to: from, pages: change.pages },
    trace,
  );
  return { holder: lease.holder, epoch: lease.epoch, pages, pending };
}

function spellOf({ parts: { tenure, takeover } }: Lane, epoch: Epoch): Spell {
  if (epoch !== tenure.state.epoch) throw staleEpoch(epoch, tenure.state.epoch);
  if (takeover.current) return takeover.current;
  throw new LaneproofError("INVALID", "No person has this lane. Take it over first.");
}

function joined(some: readonly OriginPattern[], more: readonly OriginPattern[]): OriginPattern[] {
  const all = new Map([...some, ...more].map((pattern) => [formatOriginPattern(pattern), pattern]));
  if (all.size <= MOST_ADMITTED) return [...all.values()];
  throw new LaneproofError("LIMIT", `A takeover admits at most ${MOST_ADMITTED} origins. Admit fewer.`);
}

/** A pass is good whenever its name holds the lane, and a grant binds whoever has its name, so the person must not share a name with any agent. */
function nameForPerson({ parts: { journal, takeover, mandate } }: Lane): string {
  const agents = journal.events.flatMap((event) =>
    event.kind === "acquired" && !takeover.epochs.has(event.epoch) ? [event.holder] : [],
  );
  let name = "person";
  for (let count = 2; agents.includes(name) || mandate.policy?.grants.has(name); count++)
    name = `person ${count}`;
  return name;
}
