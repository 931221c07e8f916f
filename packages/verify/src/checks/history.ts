import { checkHistory, type Guarantee, GUARANTEES, type History, type Operation } from "@laneproof/core";
import type { Check, Evidence, Finding, JournalEntry, Observation, Parameters } from "./check.ts";
import {
  allObserved,
  barrierAfter,
  broken,
  check,
  holds,
  notExercised,
  observed,
  requests,
} from "./check.ts";

/** What the host still knew of one lane at the end of the run. */
interface StoredLane {
  readonly lane: string;
  readonly highestEpoch: number;
  readonly effects: History["effects"];
}

interface Run {
  readonly history: History;
  readonly calls: Observation;
  readonly arrivals: readonly JournalEntry[];
  readonly lanes: readonly StoredLane[];
}

/** What a scenario does to its hosts. No check holds unless all of it was done. */
export interface Faults {
  readonly observation: string;
  readonly plural: string;
  planned(parameters: Parameters): number;
  /** A sentence that says whose ledger was read at the end, if there is more than one host. */
  readonly readFrom?: string;
}

/** What a history in which the guarantee holds shows. */
const SHOWN: Record<Guarantee, string> = {
  "one-holder": "No epoch was granted twice.",
  "epoch-order": "Each epoch was higher than all that had been granted before it in its lane or slot.",
  "no-stale-admission": "No call that began after its epoch was over succeeded or reached the receiver.",
  "refused-never-arrives":
    "No request that the ledger has as denied, held or not sent arrived more often than the ledger let it through.",
  "arrivals-in-ledger": "Every POST that arrived is in the ledger.",
  "at-most-once": "No request arrived again without a clear answer or a reconciliation before it.",
};

const READ_FROM_LEDGER: ReadonlySet<string> = new Set([
  "refused-never-arrives",
  "arrivals-in-ledger",
  "nothing-lost",
]);

/** The history checker's guarantees, and that nothing acknowledged was lost. */
export function historyChecks(faults: Faults): Check[] {
  const guarantees = (Object.keys(GUARANTEES) as Guarantee[]).map((name) =>
    historyCheck(name, faults, (run) => judgeGuarantee(name, run)),
  );
  return [...guarantees, historyCheck("nothing-lost", faults, (run) => nothingLost(run, faults))];
}

export const leaseHistory: Check[] = historyChecks({
  observation: "killed",
  plural: "kills",
  planned: ({ kills }) => Number(kills),
});

export function historyCheck(
  id: string,
  faults: Faults,
  judge: (run: Run, evidence: Evidence) => Finding,
): Check {
  return check(id, "system-under-test", (evidence, parameters) => {
    const run = runIn(evidence);
    if (!run) return notExercised("The schedule was not played to its end.");
    const finding = judge(run, evidence);
    if (finding.result === "broken" && faults.readFrom && READ_FROM_LEDGER.has(id))
      return { ...finding, sentence: `${finding.sentence} ${faults.readFrom}` };
    if (finding.result !== "holds") return finding;
    const made = allObserved(evidence, faults.observation).length;
    if (made < faults.planned(parameters))
      return notExercised(`Only ${made} of the planned ${faults.plural} were made.`);
    const barrier = barrierAfter(evidence, "app", run.calls.afterSeq);
    if (!barrier) return notExercised("The journal does not end on the receiver's barrier.");
    const size = `${run.history.operations.length} operations, ${run.arrivals.length} arrivals and ${made} ${faults.plural}`;
    return holds(`${finding.sentence} The history has ${size}.`, ...finding.cited, run.calls, barrier);
  });
}

/** Arrivals are read from the journal. The probe's operations are timed by its `seq` too, so both share one order. */
function runIn(evidence: Evidence): Run | undefined {
  const calls = observed(evidence, "operations");
  if (!calls || evidence.error !== undefined) return undefined;
  const lanes = allObserved(evidence, "remembered").map(({ value }) => value as StoredLane);
  const arrivals = requests(evidence, { method: "POST" });
  const history: History = {
    version: 1,
    operations: calls.value as Operation[],
    effects: lanes.flatMap(({ effects }) => effects),
    arrivals: arrivals.map(({ path = "", seq }) => ({ request: path, at: seq })),
  };
  return { history, calls, arrivals, lanes };
}

function judgeGuarantee(name: Guarantee, { history, calls, arrivals }: Run): Finding {
  const finding = checkHistory(history)[name];
  if (finding.result !== "broken") {
    return finding.result === "holds"
      ? holds(SHOWN[name])
      : notExercised("Nothing in the history put it to the test.");
  }
  const { sentence, records } = finding.witness;
  return broken(sentence, calls, ...arrivals.filter((_, at) => records.includes(`/arrivals/${at}`)));
}

function nothingLost({ history, calls, lanes }: Run, { plural }: Faults): Finding {
  const epochs = new Map(lanes.map(({ lane, highestEpoch }) => [lane, highestEpoch]));
  const stored = new Set(history.effects.map(({ request, state }) => `${request} ${state}`));
  for (const { kind, lane, granted = 0, request, result } of history.operations) {
    if (result !== "ok") continue;
    if (kind === "grant" && granted > (epochs.get(lane) ?? 0))
      return broken(
        `Epoch ${granted} of lane ${lane} was granted, and the store lacked it at the end.`,
        calls,
      );
    if (kind === "send" && !stored.has(`${request} answered`))
      return broken(
        `A page heard the answer to ${request}, and the ledger lacked that answer at the end.`,
        calls,
      );
    if (kind === "reconcile" && !stored.has(`${request} applied`))
      return broken(
        `The reconciliation of ${request} was acknowledged, and the ledger lacked it at the end.`,
        calls,
      );
  }
  const acknowledged = (kind: Operation["kind"]): number =>
    history.operations.filter((operation) => operation.kind === kind && operation.result === "ok").length;
  return holds(
    `All that was acknowledged was still known after the ${plural} (epochs: ${acknowledged("grant")}, answers: ${acknowledged("send")}, reconciliations: ${acknowledged("reconcile")}).`,
  );
}
