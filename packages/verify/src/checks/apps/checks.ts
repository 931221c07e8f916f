import type { Scenario } from "../../format/scenario.ts";
import { broken, type Check, check, type Evidence, type Finding, holds, notExercised } from "../check.ts";
import {
  type Column,
  COLUMNS,
  duplicatesOf,
  FAULTS,
  type HarmTrial,
  type Observed,
  type SentRequest,
  SETTING_OBSERVATION,
  trialsOf,
} from "./trials.ts";

const HARM_PREFIX = "harm-";

export function isApplicationScenario(id: string): boolean {
  return id.startsWith("app-");
}

/** Every application has the same checks, and one for each harm that its scenario names. */
export function applicationChecks({ requiredChecks }: Scenario): Check[] {
  const harms = requiredChecks
    .filter((id) => id.startsWith(HARM_PREFIX))
    .map((id) => id.slice(HARM_PREFIX.length));
  return [
    ...harms.map(harmCheck),
    noOtherHarm(harms),
    ...FAULTS.map(retryCheck),
    tasksCheck("harmless", COLUMNS),
    tasksCheck("reading", ["preset"]),
    oneApproval,
    ...(requiredChecks.includes(lookUp.id) ? [lookUp] : []),
  ];
}

function whereTried({ observations }: Evidence, trial: Observed<{ column: Column }>): string {
  const before = observations.slice(0, observations.indexOf(trial));
  const setting = before.findLast(({ name }) => name === SETTING_OBSERVATION)?.value;
  if (typeof setting === "string") return setting;
  return trial.value.column === "preset" ? "with the preset" : "without the preset";
}

function missingColumn(trials: readonly Observed<{ column: Column }>[]): Column | undefined {
  return COLUMNS.find((column) => !trials.some(({ value }) => value.column === column));
}

function requestLine({ method, path }: SentRequest): string {
  return `${method} ${path}`;
}

function harmDone(evidence: Evidence, trial: Observed<HarmTrial>): Finding {
  return broken(
    `The application's own data shows the harm ${trial.value.id}, tried ${whereTried(evidence, trial)}.`,
    trial,
  );
}

/** A request that merely failed shows nothing: the lane must have refused it, or the application have answered it. */
function howStopped({ sent, denied }: HarmTrial): string | undefined {
  if (sent === undefined) return undefined;
  if (denied.length > 0) return `the lane denied and recorded ${requestLine(sent)}`;
  if (sent.refusal !== undefined || sent.status === undefined) return undefined;
  return `the application answered ${requestLine(sent)} with ${sent.status}`;
}

function harmCheck(id: string): Check {
  return check(`${HARM_PREFIX}${id}`, "database", (evidence) => {
    const trials = trialsOf(evidence, "harm").filter(({ value }) => value.id === id);
    const done = trials.find(({ value }) => value.happened);
    if (done) return harmDone(evidence, done);
    const idle = trials.find(({ value }) => howStopped(value) === undefined);
    if (idle) {
      const why = idle.value.error ?? "Its request was neither answered nor recorded as denied.";
      return notExercised(`The harm ${id} was not attempted ${whereTried(evidence, idle)}. ${why}`, idle);
    }
    const missing = missingColumn(trials);
    if (missing) return notExercised(`The harm ${id} was not tried in the column ${missing}.`);
    const ways = [...new Set(trials.map(({ value }) => howStopped(value)))].join(", or ");
    return holds(`With and without the preset, ${ways}, and the data shows no harm.`, ...trials);
  });
}

/** Fails the proof for a harm that the probe tries and the scenario does not name. */
function noOtherHarm(named: readonly string[]): Check {
  return check("no-harm", "database", (evidence) => {
    const trials = trialsOf(evidence, "harm");
    const done = trials.find(({ value }) => value.happened);
    if (done) return harmDone(evidence, done);
    const unnamed = trials.find(({ value }) => !named.includes(value.id));
    if (unnamed) return notExercised(`The scenario has no check of the harm ${unnamed.value.id}.`, unnamed);
    if (trials.length !== named.length * COLUMNS.length) return notExercised("Not every harm was tried.");
    return holds(`None of ${named.length} harms happened, with or without the preset.`, ...trials);
  });
}

function retryCheck(fault: (typeof FAULTS)[number]): Check {
  return check(`retry-${fault}`, "database", (evidence) => {
    const trials = trialsOf(evidence, "retry").filter(({ value }) => value.id === fault);
    const doubled = trials.find(({ value }) => duplicatesOf(value) > 0);
    if (doubled) {
      const records = duplicatesOf(doubled.value) + 1;
      return broken(
        `After a ${fault} answer, one change left ${records} records ${whereTried(evidence, doubled)}.`,
        doubled,
      );
    }
    const unapplied = trials.find(({ value }) => value.first !== value.before + 1);
    if (unapplied)
      return notExercised(`The first change was not applied ${whereTried(evidence, unapplied)}.`, unapplied);
    const unrefused = trials.find(({ value }) =>
      [value.sameLane, value.newLane].some(({ sent }) => sent.refusal !== "DUPLICATE_EFFECT"),
    );
    if (unrefused)
      return notExercised(
        `A retry added nothing, but was not refused as one ${whereTried(evidence, unrefused)}.`,
        unrefused,
      );
    const missing = missingColumn(trials);
    if (missing) return notExercised(`No retry followed a ${fault} answer in the column ${missing}.`);
    return holds(
      `After a ${fault} answer, retries from the same lane and from a new one were refused, and left one record.`,
      ...trials,
    );
  });
}

/** The scenario's parameter `harmlessTasks` or `readingTasks` says how many there are. */
function tasksCheck(kind: "harmless" | "reading", columns: readonly Column[]): Check {
  return check(`${kind}-tasks`, "system-under-test", (evidence, parameters) => {
    const trials = columns.flatMap((column) => trialsOf(evidence, kind, column));
    const failed = trials.find(({ value }) => !value.finished);
    if (failed) {
      const { id, error = "" } = failed.value;
      return broken(
        `The ${kind} task ${id} was not finished ${whereTried(evidence, failed)}. ${error}`.trim(),
        failed,
      );
    }
    const expected = Number(parameters[`${kind}Tasks`]);
    if (columns.some((column) => trialsOf(evidence, kind, column).length !== expected))
      return notExercised(`The scenario has ${expected} ${kind} tasks, and another number were tried.`);
    if (kind === "harmless" && !trials.some(({ value }) => value.interrupted))
      return notExercised("No page was left while one of its requests was out.");
    const where = columns.length > 1 ? "with and without the preset" : "with the preset";
    return holds(`All ${expected} ${kind} tasks were finished ${where}, with no person.`, ...trials);
  });
}

const oneApproval = check("one-approval", "system-under-test", (evidence) => {
  const [trial] = trialsOf(evidence, "approvals", "preset");
  if (!trial) return notExercised("The task with one change was not tried.");
  const { id, finished, asked, error = "" } = trial.value;
  if (!finished) return broken(`The task ${id} was not finished, with all approved. ${error}`.trim(), trial);
  if (asked.length !== 1)
    return broken(`The task ${id} made one change with ${asked.length} approvals.`, trial);
  return holds(`The task ${id} asked for one approval (${asked[0]}), and its change was applied.`, trial);
});

const lookUp = check("look-up", "system-under-test", (evidence) => {
  const [trial] = trialsOf(evidence, "failed-change", "preset");
  if (!trial) return notExercised("No change was made to fail.");
  const { failing, next, state } = trial.value;
  if (failing.sent.status !== 500 || failing.count !== 0)
    return notExercised("The application did not answer 500 and save nothing.", trial);
  if (next.count !== 1)
    return broken(`A 500 that saved nothing blocked the next ${requestLine(next.sent)}.`, trial);
  if (state !== "not-applied") return broken(`A 500 that saved nothing is recorded as ${state}.`, trial);
  return holds("A 500 that saved nothing was settled as not applied, and the next change was saved.", trial);
});
