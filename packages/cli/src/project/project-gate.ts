import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import {
  CONFIG_FILE,
  MANIFEST_FILE,
  type Part,
  type Project,
  refuse,
  scenarioDigest,
  type SubjectRule,
  type WrittenGateRules,
} from "@laneproof/verify";
import { planOfPart, withShownNames } from "./part-plan.ts";

/** The rules that a configuration amounts to, with paths from its root, and those of its runs that are in `out`. */
export async function projectGate(
  { root, parts, gate, ...project }: Project,
  out: string = project.out,
): Promise<{ rules: WrittenGateRules; folders: string[] }> {
  const { pins = {}, ...others } = gate;
  const baseline = gate.baseline && resolve(root, gate.baseline);
  const places = parts.map(({ folder }) => join(out, folder));
  if ([out, ...places].some((one) => resolve(one) === baseline))
    refuse(
      `The "baseline" of ${CONFIG_FILE} is where prove writes its runs, so every failure would be known. Copy the runs to another folder, and name that.`,
    );
  const subjects = await Promise.all((await withShownNames(parts)).map((part) => ruleFor(part, root, pins)));
  const unplaced = Object.keys(pins).find(
    (id) => !subjects.some((subject) => subject.pins?.[id] !== undefined),
  );
  if (unplaced !== undefined)
    refuse(
      `${CONFIG_FILE} pins "${unplaced}", which is none of its "proofs" or expectations. Add it there, or remove the pin.`,
    );
  const folders = places
    .map((place) => relative(".", place))
    .filter((folder) => existsSync(join(folder, MANIFEST_FILE)));
  return { rules: { ...others, subjects }, folders };
}

async function ruleFor(
  part: Part,
  root: string,
  pins: Readonly<Record<string, string>>,
): Promise<SubjectRule> {
  const { kind, name } = part;
  const pinsOf = (ids: readonly string[]): Record<string, string> =>
    Object.fromEntries(Object.entries(pins).filter(([id]) => ids.includes(id)));
  switch (part.kind) {
    case "driver":
    case "tool":
      return { kind, name, capabilities: [...part.capabilities] };
    case "laneproof":
      return { kind, suites: [...part.suites] };
    case "tests":
      return { kind, name, scenarios: [...part.proofs], pins: pinsOf(part.proofs) };
    case "policy": {
      // A file of expectations in the checkout is its own pin.
      const own = (await planOfPart(part, root)).scenarios.filter(({ given }) => given?.own);
      const digests = Object.fromEntries(own.map(({ scenario }) => [scenario.id, scenarioDigest(scenario)]));
      return { kind, name, pins: { ...digests, ...pinsOf(Object.keys(digests)) } };
    }
    case "mcp":
    case "declaration":
      return { kind, name };
  }
}
