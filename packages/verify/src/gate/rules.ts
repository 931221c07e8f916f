import { dirname, resolve } from "node:path";
import { parseJsonFile } from "@laneproof/core";
import { DEFAULT_SUITE, loadCatalogue } from "../catalogue/catalogue.ts";
import { readInputFile, refuse } from "../files/read.ts";
import type { Trust } from "../folder/inspect.ts";
import { sha256 } from "../format/digest.ts";
import { type GateRulesFile, GateRulesSchema } from "../format/gate-rules.ts";
import { readPublicKey } from "../signature/keys.ts";
import {
  type RequiredScenarios,
  requiredScenarios,
  type RequiredSubject,
  requiredSubject,
  requireKnownChecks,
} from "./required.ts";
import { requireRealDay } from "./waivers.ts";

const WEEK_HOURS = 168;

type Defaulted = "cleanTree" | "absentFiles" | "maxAgeHours" | "minRepeat" | "waivers" | "exercised";

/** What a rules file says. */
export type WrittenGateRules = Partial<GateRulesFile>;

/** A rules file with its defaults filled in, and its suites, keys and policy looked up. */
export interface GateRules extends Trust, Readonly<Required<Pick<GateRulesFile, Defaulted>>> {
  readonly subjects: readonly RequiredSubject[];
  /** What `suites`, `scenarios` and `pins` require of the target. Undefined if the rules have none of them. */
  readonly required: RequiredScenarios | undefined;
  readonly suites: readonly string[];
  readonly target: string | undefined;
  /** Lowercase digits, `any`, or undefined for the checkout's HEAD. */
  readonly commit: string | undefined;
  readonly policyDigest: string | undefined;
  readonly baseline: string | undefined;
}

export interface GateFlags {
  readonly rules?: string;
  readonly key?: readonly string[];
  readonly commit?: string;
  readonly policy?: string;
  readonly baseline?: string;
}

/** The rules of the file that `flags` names, or else the defaults. */
export async function readGateRules(flags: GateFlags): Promise<GateRules> {
  if (flags.rules === undefined) return gateRulesOf({}, ".", flags);
  const file = parseJsonFile(
    GateRulesSchema,
    await read(flags.rules, "rules"),
    `The rules file ${flags.rules}`,
  );
  return gateRulesOf(file, dirname(flags.rules), flags);
}

/**
 * Paths in `written` start from the folder `base`. A flag overrides it, except that keys add up. Rules that
 * would let anything through are refused.
 */
export async function gateRulesOf(
  written: WrittenGateRules,
  base: string,
  flags: Omit<GateFlags, "rules"> = {},
): Promise<GateRules> {
  const beside = (path: string): string => resolve(base, path);
  const { waivers = [], exercised = [], subjects = [] } = written;
  const keys = await Promise.all(
    [...(flags.key ?? []), ...(written.keys ?? []).map(beside)].map(readPublicKey),
  );
  if (keys.length === 0)
    refuse('The gate needs a key to trust. Give --key FILE.pub, or "keys" in the rules.');
  for (const waiver of waivers) requireRealDay(waiver);
  const catalogue = loadCatalogue();
  requireKnownChecks(exercised, catalogue);

  const suites = written.suites ?? (subjects.length > 0 ? [] : [DEFAULT_SUITE]);
  const isStated = (written.suites ?? written.scenarios ?? written.pins) !== undefined;
  const required = isStated ? requiredScenarios({ ...written, suites }, catalogue) : undefined;
  if (required?.size === 0 && subjects.length === 0)
    refuse('The rules require no scenario. Add one to "subjects", "suites", "scenarios" or "pins".');

  const policy =
    flags.policy ?? (written.policy && (isDigest(written.policy) ? written.policy : beside(written.policy)));
  return {
    keys,
    catalogue,
    subjects: subjects.map((subject) => requiredSubject(subject, catalogue)),
    required: required?.size === 0 ? undefined : required,
    suites,
    target: written.target,
    exercised,
    commit: (flags.commit ?? written.commit)?.toLowerCase(),
    cleanTree: written.cleanTree ?? true,
    absentFiles: written.absentFiles ?? "untracked",
    policyDigest:
      policy === undefined || isDigest(policy) ? policy : `sha256:${sha256(await read(policy, "policy"))}`,
    baseline: flags.baseline ?? (written.baseline && beside(written.baseline)),
    maxAgeHours: written.maxAgeHours ?? WEEK_HOURS,
    minRepeat: written.minRepeat ?? 1,
    waivers,
  };
}

function isDigest(text: string): boolean {
  return /^sha256:[0-9a-f]{64}$/.test(text);
}

function read(path: string, what: string): Promise<Buffer> {
  return readInputFile(path, `The ${what} file ${path}`);
}
