import type { Checkout } from "./checkout.ts";
import type { Run } from "../format/manifest.ts";
import type { GateRefusal } from "./refusal.ts";
import type { GateRules } from "./rules.ts";

const HOUR_MS = 3_600_000;
const CLOCK_SKEW_MS = 300_000;

/** The checkout that is being released, and the time. */
export interface GateContext {
  readonly checkout: Checkout;
  readonly now: number;
  /** Where a subject's files are looked for. Default: the working folder. */
  readonly folder?: string;
}

type RunRule = (run: Run, rules: GateRules, context: GateContext) => GateRefusal | undefined;

/** The rules about a run as a whole. No waiver lifts these. */
export function refusalsOfRun(run: Run, rules: GateRules, context: GateContext): GateRefusal[] {
  return [whole, commit, cleanTree, age, repeat].flatMap((rule) => rule(run, rules, context) ?? []);
}

const whole: RunRule = ({ shard }) =>
  shard && {
    rule: "partial",
    cause: `This is only shard ${shard.index}/${shard.total} of a run.`,
    fix: 'Join the shards with "laneproof merge", and gate the result.',
  };

const commit: RunRule = (run, rules, { checkout }) => {
  const wanted = rules.commit ?? checkout.commit;
  if (wanted === "any" || (wanted !== null && run.commit?.startsWith(wanted))) return undefined;
  if (wanted === null) {
    const fix = 'Run the gate in the checkout, give --commit SHA, or set "commit": "any" in the rules.';
    return {
      rule: "commit",
      cause: "This folder is no git checkout, so the commit being released is unknown.",
      fix,
    };
  }
  const proved =
    run.commit === null ? "was made outside a git checkout" : `is of commit ${run.commit.slice(0, 12)}`;
  return {
    rule: "commit",
    cause: `The run ${proved}, but ${wanted.slice(0, 12)} is being released.`,
    fix: "Check that commit out, and prove it.",
  };
};

const cleanTree: RunRule = (run, rules, { checkout }) => {
  if (!rules.cleanTree) return undefined;
  if (run.dirty) {
    const fix = 'Commit, remove or ignore what "git status" lists, and prove again.';
    return { rule: "clean-tree", cause: "The run was made with uncommitted changes.", fix };
  }
  if (rules.commit !== undefined || !checkout.dirty) return undefined;
  const fix = "Undo them, or commit them and prove again.";
  return {
    rule: "clean-tree",
    cause: "The checkout has uncommitted changes, which the run did not see.",
    fix,
  };
};

/** Age counts from the start, so neither merging nor signing again makes a run younger. */
const age: RunRule = ({ startedAt }, { maxAgeHours }, { now }) => {
  const ms = now - Date.parse(startedAt);
  if (ms >= -CLOCK_SKEW_MS && ms <= maxAgeHours * HOUR_MS) return undefined;
  if (ms > 0) {
    const cause = `The run is stale: it began at ${startedAt}, more than ${maxAgeHours} hours ago.`;
    return { rule: "age", cause, fix: "Prove again." };
  }
  const cause = `The run says that it began at ${startedAt}, which is not in the past.`;
  return { rule: "age", cause, fix: "Set the clocks of both machines, and prove again." };
};

const repeat: RunRule = (run, { minRepeat }) => {
  if (run.repeat >= minRepeat) return undefined;
  const cause = `The run made ${run.repeat} of the ${minRepeat} attempts at each scenario that the rules ask for.`;
  return { rule: "repeat", cause, fix: `Prove again with --repeat ${minRepeat}.` };
};
