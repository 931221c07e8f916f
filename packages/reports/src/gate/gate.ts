import { loadCatalogue } from "../catalogue.ts";
import type { Problem } from "../contents.ts";
import { inspectWithViews } from "../folder/inspect.ts";
import { MANIFEST_FILE, type Run } from "../format/manifest.ts";
import { applyWaivers, shortfalls, unpinned } from "./proof-rules.ts";
import type { GateRefusal, ShownWaiver } from "./refusal.ts";
import type { GateRules } from "./rules.ts";
import { refusalsOfRun, type Situation } from "./run-rules.ts";

export interface GateDecision {
  readonly decision: "accepted" | "refused";
  readonly refusals: readonly GateRefusal[];
  readonly waivers: readonly ShownWaiver[];
  readonly required: readonly string[];
  readonly signedBy: string | null;
  /** Null unless the folder is an intact run with a trusted signature. */
  readonly run: Run | null;
}

/** Decides whether a release may go ahead on the run in `folder`. It gives every reason, not only the first. */
export async function gateRun(folder: string, rules: GateRules, situation: Situation): Promise<GateDecision> {
  const found = await inspectWithViews(folder, rules.keys);
  const decide = (refusals: GateRefusal[], waivers: ShownWaiver[], run: Run | null): GateDecision => {
    const decision = refusals.length === 0 ? "accepted" : "refused";
    return {
      decision,
      refusals,
      waivers,
      required: [...rules.required.keys()],
      signedBy: found.signedBy,
      run,
    };
  };
  if (found.problems.length > 0) return decide(found.problems.map(untrusted), [], null);
  if (found.kind !== "run") return decide([NO_PROOFS], [], null);

  const { left, shown } = applyWaivers(shortfalls(found, rules), found.proofs, rules.waivers, situation.now);
  const firm = [...refusalsOfRun(found.run, rules, situation), ...unpinned(found, rules, loadCatalogue())];
  return decide([...firm, ...left], shown, found.run);
}

const NO_PROOFS: GateRefusal = {
  rule: "missing",
  cause: "The folder holds lane records, which prove nothing.",
  fix: 'Give a folder that "laneproof prove" wrote.',
};

function untrusted({ file, cause }: Problem): GateRefusal {
  if (file === MANIFEST_FILE && cause.includes("no valid signature")) {
    return {
      rule: "signature",
      cause,
      fix: 'If you trust where the run came from, sign it with "laneproof sign".',
    };
  }
  return {
    rule: "intact",
    cause: `${file}: ${cause}`,
    fix: "Restore the folder as it was signed, or prove again.",
  };
}
