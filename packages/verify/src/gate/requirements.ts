import { posix } from "node:path";
import { DEFAULT_SUITE, planRun } from "../catalogue/catalogue.ts";
import { bySubject, type TestedRun } from "../folder/tested-runs.ts";
import type { WhichSubject } from "../format/gate-rules.ts";
import type { Subject } from "../format/subject.ts";
import { subjectPhrase } from "../verdict/subject.ts";
import type { GateRefusal } from "./refusal.ts";
import {
  DRIVER_SUITE,
  type RequiredScenarios,
  requiredScenarios,
  type RequiredSubject,
  requiredSubject,
} from "./required.ts";
import type { GateRules } from "./rules.ts";

/** What must pass, and the only runs that can show it. */
export interface Requirement {
  readonly runs: readonly TestedRun[];
  readonly scenarios: RequiredScenarios;
  readonly exercised: readonly string[];
  /** Whether a user's own scenario counts without a pin. */
  readonly pinsOptional?: boolean;
  /** Whether all that its runs set out to prove must have been run, required or not. */
  readonly whole?: boolean;
  /** Set where the rules name nothing, and so laneproof's own suite is required. */
  readonly byDefault?: boolean;
  /** Set where no run tested what it is about. No waiver lifts this. */
  readonly untested?: GateRefusal;
}

/** With a run of one of these, a gate that was told nothing is about the user's system, and not about laneproof. */
const USERS_SYSTEM: ReadonlySet<Subject["kind"]> = new Set(["driver", "mcp", "declaration"]);

const HOW_TO_PROVE: Record<Subject["kind"], string> = {
  laneproof: "laneproof prove",
  tool: "laneproof prove --target NAME",
  driver: "laneproof prove --driver COMMAND",
  mcp: "laneproof prove --mcp FILE",
  declaration: "laneproof prove --config FILE",
  policy: "laneproof prove --policy FILE",
  tests: "playwright test",
  agent: "laneproof prove --agent COMMAND",
};

/** Gives each thing that the rules ask for the runs that count for it. */
export function requirementsOf(runs: readonly TestedRun[], rules: GateRules): Requirement[] {
  const { subjects, required, target, catalogue } = rules;
  const named = subjects.flatMap((subject) => ofSubject(subject, runs));
  if (required) return [...named, ...ofTarget(required, runs, rules)];
  if (subjects.length > 0)
    return target === undefined ? named : [...named, ...ofTarget(new Map(), runs, rules)];
  if (!runs.some(({ subject }) => USERS_SYSTEM.has(subject.kind)))
    return ofTarget(requiredScenarios({ suites: [DEFAULT_SUITE] }, catalogue), runs, rules).map((one) => ({
      ...one,
      byDefault: true,
    }));
  const defaults = [...new Set(runs.map(({ subject }) => subject.kind))].flatMap((kind) =>
    ofSubject(requiredSubject({ kind }, catalogue), runs),
  );
  return target === undefined ? defaults : [...defaults, ...ofTarget(new Map(), runs, rules)];
}

/** Whether a run tested the subject that a rule or a waiver names. */
export function isOf({ subject, run }: TestedRun, wanted: WhichSubject): boolean {
  const { kind } = subject;
  const otherNames = {
    driver: [run.target],
    // An adapter is known by its file.
    tool: subject.files.map(({ path }) => path),
  };
  const names = [subject.name, ...(kind === "driver" || kind === "tool" ? otherNames[kind] : [])];
  return names.some((name) => isNamed({ kind, name }, wanted));
}

export function isNamed(
  subject: Required<WhichSubject>,
  { kind, name = subject.name }: WhichSubject,
): boolean {
  if (kind !== subject.kind) return false;
  return (
    name === subject.name ||
    (kind !== "driver" && posix.join(name.replaceAll("\\", "/"), ".") === subject.name)
  );
}

/** Each subject that fits must clear it alone. Own tests are told apart by their pins, so their runs add up. */
function ofSubject(wanted: RequiredSubject, runs: readonly TestedRun[]): Requirement[] {
  const { kind, name, scenarios, exercised } = wanted;
  const fitting = runs.filter((run) => isOf(run, wanted));
  if (fitting.length > 0) {
    const groups = kind === "tests" ? [fitting] : bySubject(fitting);
    return groups.map((group) => ({
      runs: group,
      scenarios,
      exercised,
      whole: true,
      pinsOptional: kind === "tests",
    }));
  }
  const what =
    name === undefined || kind === "laneproof"
      ? `a subject of the kind "${kind}"`
      : subjectPhrase({ kind, name });
  const untested: GateRefusal = {
    rule: "subject",
    subject: { kind, ...(name !== undefined && { name }) },
    cause: `The rules require ${what}, and no run tested that.`,
    fix: `Make a run of it, with "${HOW_TO_PROVE[kind]}", and give that to the gate too.`,
  };
  return [{ runs: [], scenarios, exercised: [], untested }];
}

/** The rules' own `suites`, `scenarios` and `pins` are about a target, whichever file or tests it ran with. */
function ofTarget(scenarios: RequiredScenarios, runs: readonly TestedRun[], rules: GateRules): Requirement[] {
  const { target = "laneproof", suites, catalogue } = rules;
  const isDriver = ({ subject }: TestedRun): boolean => subject.kind === "driver";
  const meansDrivers =
    rules.target === undefined &&
    runs.some(isDriver) &&
    suites.length > 0 &&
    suites.every((suite) => planRun(catalogue, [], suite).suite === DRIVER_SUITE);
  if (meansDrivers) return ofSubject({ kind: "driver", scenarios, exercised: [] }, runs);

  // A driver chooses its own name, and may choose "laneproof".
  const fitting = runs.filter(
    (one) => one.run.target === target && (target !== "laneproof" || !isDriver(one)),
  );
  const groups = [fitting.filter((one) => !isDriver(one)), ...bySubject(fitting.filter(isDriver))];
  if (fitting.length > 0)
    return groups
      .filter(({ length }) => length > 0)
      .map((group) => ({ runs: group, scenarios, exercised: [] }));
  const found = [...new Set(runs.map((one) => `${one.run.target}${isDriver(one) ? " (a driver)" : ""}`))];
  const untested: GateRefusal = {
    rule: "target",
    cause: `The rules require the target ${target}, and the gate was given ${found.join(", ") || "no run"}.`,
    fix: 'Prove again with that --target, or say in the rules\' "subjects" or "target" what is being released.',
  };
  return [{ runs: [], scenarios, exercised: [], untested }];
}

export function unprovedPolicy(runs: readonly TestedRun[], { policyDigest }: GateRules): GateRefusal[] {
  const digests = runs.flatMap(({ run }) => run.policy?.digest ?? []);
  if (policyDigest === undefined || digests.includes(policyDigest)) return [];
  const proved = digests.length > 0 ? `the policy ${digests.join(" and ")}` : "no policy";
  return [
    {
      rule: "policy",
      cause: `The ${runs.length === 1 ? "run" : "runs"} proved ${proved}, but ${policyDigest} is being released.`,
      fix: 'Prove again, with "--policy" and the file being released.',
    },
  ];
}
