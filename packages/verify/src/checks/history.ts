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
}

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
    if (finding.result !== "holds") return finding;
    const made = allObserved(evidence, faults.observation).length;
    if (made < faults.planned(parameters))
      return notExercised(`Only ${made} of the planned ${faults.plural} were made.`);
    const barrier = barrierAfter(evidence, "app", run.calls.afterSeq);
    if (!barrier) return notExercised("The journal does not end on the receiver's barrier.");
    const size = `${run.history.operations.length} operations, ${run.arrivals.length} arrivals and ${made} ${faults.plural}`;
    return holds(`${finding.sentence} The history has ${size}.`, run.calls, barrier);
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
      ? holds(GUARANTEES[name])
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
      return broken(`Epoch ${granted} of lane ${lane} was granted, and later forgotten.`, calls);
    if (kind === "send" && !stored.has(`${request} answered`))
      return broken(`A page heard the answer to ${request}, and the ledger has lost it.`, calls);
    if (kind === "reconcile" && !stored.has(`${request} applied`))
      return broken(`The reconciliation of ${request} was acknowledged, and the ledger has lost it.`, calls);
  }
  return holds(`Every acknowledged epoch, answer and reconciliation outlived the ${plural}.`);
}
