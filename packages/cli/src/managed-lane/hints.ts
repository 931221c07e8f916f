import { homedir } from "node:os";
import { join } from "node:path";
import { type Declaration, type Effect, patternOfOrigin, type Grant, type Refusal } from "@laneproof/core";

/** The flags that would have allowed these refusals. They can be pasted into any shell. */
export function flagsToAllow(refusals: readonly Refusal[], declared: Pick<Declaration, "effects">): string[] {
  const needing = (field: Refusal["needs"]): Refusal[] => refusals.filter(({ needs }) => needs === field);
  const origins = (field: Refusal["needs"]): string[] =>
    [...new Set(needing(field).flatMap(({ subject }) => pasteable(subject)))].toSorted();
  const allow = origins("allow");
  const resources = origins("resources").filter((origin) => !allow.includes(origin));
  const onlyReads = (declared.effects ?? "none") === "none";
  const effects =
    needing("effects").length > 0 ||
    (onlyReads && needing("allow").some(({ code }) => code === "EFFECT_DENIED"));
  return [
    ...allow.map((origin) => `--allow ${origin}`),
    ...resources.map((origin) => `--resources ${origin}`),
    ...(effects ? ["--effects allow"] : []),
    ...(needing("downloads").length > 0 ? ["--downloads"] : []),
    ...(needing("uploads").length > 0 ? ["--uploads FOLDER"] : []),
    ...(needing("exportCookies").length > 0 ? ["--export-cookies"] : []),
  ];
}

const MOST_RULES_HINTED = 5;

/** What would let a read-only lane's refused effects pass, narrowest first, each as a line to print. */
export function narrowerThanAllEffects(effects: readonly Effect[]): string[] {
  const fixes = effects.flatMap(({ fix }) => fix ?? []);
  const presets = new Set(fixes.flatMap(({ preset }) => preset ?? []));
  const rules = [
    ...new Set(fixes.flatMap(({ preset, rule }) => (preset === undefined ? [quoted(rule)] : []))),
  ];
  return [
    ...[...presets].map(
      (name) => `--preset ${name}   (if the site is that application: it knows some of them as reads)`,
    ),
    ...rules.slice(0, MOST_RULES_HINTED).map((rule) => `--rule ${rule}`),
    ...(rules.length > MOST_RULES_HINTED
      ? [`and ${rules.length - MOST_RULES_HINTED} more rules, which the record has as "fix"`]
      : []),
  ];
}

/** The flags that declare what was granted. */
export function flagsOfGrants(grants: readonly Grant[]): string[] {
  const flags = grants
    .filter(({ state, withdrawnBy }) => state === "granted" || (state === "revoked" && !withdrawnBy))
    .flatMap(({ origin, access, rule }) => [
      ...(access ? pasteable(origin).map((one) => `--${access === "visit" ? "allow" : access} ${one}`) : []),
      ...(rule ? [`--rule ${quoted(rule)}`] : []),
    ]);
  return [...new Set(flags)];
}

/** It works in another terminal, whose LANEPROOF_STATE may not be set. Without `stateDir` the lane is an actor's. */
export function commandToGrant(id: string, stateDir: string | undefined): string {
  const command = `laneproof grants grant ${id}`;
  if (stateDir === undefined) return `${command} --credential APPROVER_FILE`;
  if (stateDir === join(homedir(), ".laneproof")) return command;
  if (/^[\w./-]+$/.test(stateDir)) return `${command} --state ${stateDir}`;
  const folder = process.platform === "win32" ? `"${stateDir}"` : `'${stateDir.replaceAll("'", "'\\''")}'`;
  return `${command} --state ${folder}`;
}

/** A page chooses a rule's path, so nothing in it may end the quotes, or mean anything to a shell inside them. */
function quoted(rule: object): string {
  return `'${JSON.stringify(rule).replaceAll(/[^ -&(-~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`)}'`;
}

/** A page chooses these names, and a URL's host may hold `$`, `;`, `,` or `*`. No flag could allow such a one. */
function pasteable(subject: string): string[] {
  if (patternOfOrigin(subject) === undefined) return [];
  return [subject.includes("[") ? `"${subject}"` : subject];
}
