import { dirname, resolve } from "node:path";
import { parseJsonFile } from "@laneproof/core";
import { type Catalogue, DEFAULT_SUITE, loadCatalogue, planRun } from "../catalogue/catalogue.ts";
import { readInputFile, refuse } from "../files/read.ts";
import type { Trust } from "../folder/inspect.ts";
import { sha256 } from "../format/digest.ts";
import { type GateRulesFile, GateRulesSchema, type Waiver } from "../format/gate-rules.ts";
import { readPublicKey } from "../signature/keys.ts";

const WEEK_HOURS = 168;

type Defaulted = "cleanTree" | "target" | "maxAgeHours" | "minRepeat" | "waivers";

/** A rules file with its defaults filled in, and its suites, keys and policy looked up. */
export interface GateRules extends Trust, Readonly<Required<Pick<GateRulesFile, Defaulted>>> {
  /** The scenarios that must pass, each with the digest that it must have, if one is known. */
  readonly required: ReadonlyMap<string, string | undefined>;
  /** Lowercase digits, `any`, or undefined for the checkout's HEAD. */
  readonly commit: string | undefined;
  readonly policyDigest: string | undefined;
}

export interface GateFlags {
  readonly rules?: string;
  readonly key?: readonly string[];
  readonly commit?: string;
  readonly policy?: string;
}

/** A flag overrides the file, except that keys add up. Rules that would let anything through are refused. */
export async function readGateRules(flags: GateFlags): Promise<GateRules> {
  const file: Partial<GateRulesFile> =
    flags.rules === undefined
      ? {}
      : parseJsonFile(GateRulesSchema, await read(flags.rules, "rules"), `The rules file ${flags.rules}`);
  const beside = (path: string): string => resolve(dirname(flags.rules ?? "."), path);
  const keys = await Promise.all([...(flags.key ?? []), ...(file.keys ?? []).map(beside)].map(readPublicKey));
  if (keys.length === 0)
    refuse('The gate needs a key to trust. Give --key FILE.pub, or "keys" in the rules.');
  for (const waiver of file.waivers ?? []) requireRealDay(waiver);

  const policy = flags.policy ?? (file.policy && (isDigest(file.policy) ? file.policy : beside(file.policy)));
  const catalogue = loadCatalogue();
  return {
    keys,
    catalogue,
    required: requiredBy(file, catalogue),
    commit: (flags.commit ?? file.commit)?.toLowerCase(),
    cleanTree: file.cleanTree ?? true,
    policyDigest:
      policy === undefined || isDigest(policy) ? policy : `sha256:${sha256(await read(policy, "policy"))}`,
    target: file.target ?? "laneproof",
    maxAgeHours: file.maxAgeHours ?? WEEK_HOURS,
    minRepeat: file.minRepeat ?? 1,
    waivers: file.waivers ?? [],
  };
}

function requiredBy(
  { suites = [DEFAULT_SUITE], scenarios = [], pins = {} }: Partial<GateRulesFile>,
  catalogue: Catalogue,
): GateRules["required"] {
  const ids = suites.flatMap((suite) =>
    planRun(catalogue, [], suite).scenarios.map(({ scenario }) => scenario.id),
  );
  const required = new Map<string, string | undefined>([...ids, ...scenarios].map((id) => [id, undefined]));
  for (const [id, digest] of Object.entries(pins)) required.set(id, digest);
  if (required.size === 0)
    refuse('The rules require no scenario. Add one to "suites", "scenarios" or "pins".');
  return required;
}

/** JavaScript reads the 31st of February as a day in March. */
function requireRealDay({ scenario, expires }: Waiver): void {
  const time = Date.parse(expires);
  if (!Number.isNaN(time) && new Date(time).toISOString().startsWith(expires)) return;
  refuse(`The waiver of ${scenario} expires on ${expires}, which is no day. Write it as in 2030-01-31.`);
}

function isDigest(text: string): boolean {
  return /^sha256:[0-9a-f]{64}$/.test(text);
}

function read(path: string, what: string): Promise<Buffer> {
  return readInputFile(path, `The ${what} file ${path}`);
}
