import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "../formats/shape.ts";
import { checkEpochOrder, checkOneHolder, lineOf, sinceFence, staleOperations } from "./epochs.ts";
import {
  type Finding,
  type Findings,
  type History,
  HistorySchema,
  type Operation,
  type Witness,
} from "./history.ts";
import { findingOf, groupBy, type Located, locate, witnessOf } from "./records.ts";

type Op = Located<Operation>;

/** The records of one request that arrived. */
interface Trail {
  readonly request: string;
  readonly arrivals: readonly Located<History["arrivals"][number]>[];
  readonly ops: readonly Op[];
  /** Its ledger entries that may have left, and those that are said never to have. */
  readonly sent: readonly Located<History["effects"][number]>[];
  readonly kept: readonly Located<History["effects"][number]>[];
}

const NEVER_LEFT: ReadonlySet<string> = new Set(["denied", "held", "not-sent"]);

/**
 * Judges a history by the six guarantees, in n log n. Operations that overlap in time may have happened in
 * either order, and an unknown one may or may not have happened, so neither is ever held against the host.
 * Throws `INVALID` for a history that is malformed: that is no verdict.
 */
export function checkHistory(value: unknown): Findings {
  const history = parseShape(HistorySchema, value, "The history");
  const ops = locate("operations", history.operations).toSorted((a, b) => a.invokedAt - b.invokedAt);
  ops.forEach(requireWellFormed);
  const trails = trailsOf(history, ops);
  const anyArrived = trails.length > 0;
  const anyKept = history.effects.some(({ state }) => NEVER_LEFT.has(state));
  return {
    "one-holder": checkOneHolder(ops),
    "epoch-order": checkEpochOrder(ops),
    "no-stale-admission": checkNoStaleAdmission(ops, trails),
    "refused-never-arrives": findingOf(smallest(trails, refusedYetArrived), anyKept),
    "arrivals-in-ledger": findingOf(smallest(trails, unrecorded), anyArrived),
    "at-most-once": findingOf(smallest(trails, arrivedTwice), anyArrived),
  };
}

function requireWellFormed(op: Op): void {
  const needs = (field: string): never => {
    throw new LaneproofError(
      "INVALID",
      `The history is not valid: the ${op.kind} at ${op.pointer} needs ${field}.`,
    );
  };
  if (op.result !== "unknown" && op.endedAt === undefined) needs('"endedAt", or the result "unknown"');
  if (op.endedAt !== undefined && op.endedAt < op.invokedAt)
    needs('an "endedAt" that is not before "invokedAt"');
  if (op.kind === "grant") {
    if (op.result === "ok" && (op.granted === undefined || op.holder === undefined))
      needs('"granted" and "holder"');
  } else if (op.kind !== "reconcile" && op.epoch === undefined) needs('"epoch"');
  if ((op.kind === "send" || op.kind === "reconcile") && op.request === undefined) needs('"request"');
}

function trailsOf(history: History, ops: readonly Op[]): Trail[] {
  const requestOf = ({ request }: { request?: string }): string => request ?? "";
  const opsOf = groupBy(
    ops.filter(({ request }) => request !== undefined),
    requestOf,
  );
  const effectsOf = groupBy(locate("effects", history.effects), requestOf);
  const arrived = locate("arrivals", history.arrivals).toSorted((a, b) => a.at - b.at);
  return [...groupBy(arrived, requestOf)].map(([request, arrivals]) => {
    const effects = effectsOf.get(request) ?? [];
    return {
      request,
      arrivals,
      ops: opsOf.get(request) ?? [],
      sent: effects.filter(({ state }) => !NEVER_LEFT.has(state)),
      kept: effects.filter(({ state }) => NEVER_LEFT.has(state)),
    };
  });
}

/** The witness with the fewest records, and of those the earliest. */
function smallest(
  trails: readonly Trail[],
  judge: (trail: Trail) => Witness | undefined,
): Witness | undefined {
  return trails
    .flatMap((trail) => judge(trail) ?? [])
    .toSorted((a, b) => a.records.length - b.records.length)[0];
}

function checkNoStaleAdmission(ops: readonly Op[], trails: readonly Trail[]): Finding {
  const stale = staleOperations(ops);
  const admitted = stale.find(({ op }) => op.result === "ok");
  if (admitted !== undefined) {
    const { op, fence } = admitted;
    const what =
      { grant: "A handoff", approve: "An approval", renew: "A renewal" }[op.kind as string] ?? `A ${op.kind}`;
    const sentence = `${what} under epoch ${op.epoch} of ${lineOf(op)} was made and admitted ${sinceFence(fence)}.`;
    return findingOf(witnessOf(sentence, fence, op), true);
  }

  // Whatever the client was told, a request that only stale sends can explain was admitted.
  const fences = new Map(stale.map(({ op, fence }) => [op, fence]));
  const witness = smallest(trails, ({ request, arrivals, ops: own }) => {
    const sends = own.filter(({ kind }) => kind === "send");
    const unexplained = arrivals[sends.filter((send) => !fences.has(send)).length];
    const send = sends.find((one) => fences.has(one));
    const fence = send && fences.get(send);
    if (unexplained === undefined || send === undefined || fence === undefined) return undefined;
    if (unexplained.at < send.invokedAt) return undefined;
    const sentence = `Request ${request} from epoch ${send.epoch} of ${lineOf(send)} was made ${sinceFence(fence)}, and reached the receiver.`;
    return witnessOf(sentence, fence, send, unexplained);
  });
  return findingOf(witness, stale.length > 0);
}

function refusedYetArrived({ request, arrivals, sent, kept }: Trail): Witness | undefined {
  const [effect] = kept;
  if (effect === undefined || arrivals.length <= sent.length) return undefined;
  const beyond = sent.length === 0 ? "" : ` more often than the ${sent.length} that the ledger let through`;
  const sentence = `Request ${request} reached the receiver${beyond}, though effect ${effect.id} is ${effect.state}.`;
  return witnessOf(sentence, effect, ...arrivals.slice(0, sent.length + 1));
}

function unrecorded({ request, arrivals, sent, kept }: Trail): Witness | undefined {
  if (sent.length + kept.length > 0) return undefined;
  return witnessOf(
    `Request ${request} reached the receiver, and is not in the ledger.`,
    ...arrivals.slice(0, 1),
  );
}

/** A repeat needs a ledger entry of its own, and before it a clear answer or a reconciliation of its own. */
function arrivedTwice({ request, arrivals, ops, sent }: Trail): Witness | undefined {
  const cleared = ops
    .flatMap(({ kind, result, invokedAt, endedAt = Infinity }) => {
      if (kind === "reconcile") return result === "fail" ? [] : [invokedAt];
      return kind === "send" && result === "ok" ? [endedAt] : [];
    })
    .toSorted((a, b) => a - b);
  for (const [earlier, arrival] of arrivals.entries()) {
    if (earlier === 0) continue;
    const uncleared = (cleared[earlier - 1] ?? Infinity) > arrival.at;
    if (!uncleared && earlier < sent.length) continue;
    const why = uncleared
      ? "with no clear answer or reconciliation to allow the repeat"
      : `though the ledger let only ${sent.length} through`;
    const times = earlier === 1 ? "twice" : `${earlier + 1} times`;
    return witnessOf(
      `Request ${request} reached the receiver ${times}, ${why}.`,
      ...arrivals.slice(0, earlier + 1),
    );
  }
  return undefined;
}
