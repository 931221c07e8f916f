import { AGENT_TASKS } from "../checks/agent-tasks.ts";
import type { FolderVerdict } from "../contents.ts";
import type { Run, Signer } from "../format/manifest.ts";
import type { CheckResult, Proof, Verdict } from "../format/proof.ts";
import { keyId, namedKey } from "../keys.ts";

/** Stands near the start of every view, so that laneproof replaces no file but its own. */
export const VIEW_MARK = "laneproof/report/v1";

export const HEADLINE: Readonly<Record<FolderVerdict, string>> = {
  pass: "Pass",
  fail: "Fail",
  inconclusive: "Inconclusive",
  "not-intact": "Not intact",
};

export const LIMITS: readonly string[] = [
  "These are executed runs on one browser and machine, not a mathematical proof.",
  "A lane is not an operating-system sandbox: an agent with a shell can go around it.",
  "A signature says who ran the proofs, no more. Whoever holds the key can invent evidence.",
  "Nothing here shows that an agent follows a procedure, or how keys are kept in production.",
];

type Judged = Pick<Proof, "verdict" | "checks">;

/** No tool is said to fail a promise that it never made. The stored verdict and the exit code are unchanged. */
export function shownVerdict(proof: Judged): Verdict | "not offered" {
  const gotThrough = proof.checks.some(({ result }) => result === "broken");
  return gotThrough && violations(proof).length === 0 ? "not offered" : proof.verdict;
}

type Tallied = Pick<Proof, "verdict" | "checks" | "own" | "listedOnly">;

/** Such as "3 pass, 1 fail". A user's own checks, and tasks that are only listed, are each counted apart. */
export function tally(proofs: readonly Tallied[]): string {
  const own = proofs.filter((proof) => proof.own);
  const listed = proofs.filter((proof) => proof.listedOnly).length;
  const parts = [
    byVerdict(proofs.filter((proof) => !proof.own && !proof.listedOnly)),
    own.length > 0 && `${byVerdict(own)} by the user's own checks`,
    listed > 0 && `apart from that, ${counted(listed, "agent task")} not run`,
  ];
  return parts.filter(Boolean).join("; ");
}

/** A proof's id, marked if its checks are not laneproof's. */
export function titleOf({ id, own }: Pick<Proof, "id" | "own">): string {
  return own ? `${id} (user's own checks)` : id;
}

function byVerdict(proofs: readonly Judged[]): string {
  return (["pass", "fail", "not offered", "inconclusive", "not-run"] as const)
    .map((verdict) => ({ verdict, count: proofs.filter((proof) => shownVerdict(proof) === verdict).length }))
    .filter(({ count }) => count > 0)
    .map(({ verdict, count }) => `${count} ${verdict}`)
    .join(", ");
}

/** The broken checks, but for those that the target never promised. */
export function violations({ checks }: Judged): CheckResult[] {
  return checks.filter(({ result, offered }) => result === "broken" && offered !== false);
}

export function commitOf({ commit, dirty }: Run): string {
  return commit === null
    ? "none: not a git checkout"
    : `${commit}${dirty ? " with uncommitted changes" : ""}`;
}

export function scopeOf({ suite, shard, mergedFrom, repeat }: Run): string {
  const part = shard ? `, only shard ${shard.index}/${shard.total}` : "";
  const merged = mergedFrom ? `, merged from ${counted(mergedFrom.length, "shard")}` : "";
  return `${suite ?? "chosen scenarios, no suite"}${part}${merged}, ${counted(repeat, "attempt")} at each`;
}

export function signatureOf(signer: Signer, signedBy: string | null): string {
  const when = signer.signedAt === undefined ? "" : `, afterwards, at ${signer.signedAt}`;
  if (signedBy !== null) return `The key ${signedBy}${when}. It was checked when this was written.`;
  if (signer.custody === "throwaway") return "A throwaway key, which says nothing of who ran this.";
  const named = namedKey(signer);
  return `The manifest names the key ${named ? keyId(named) : "(unreadable)"}${when}. It was not checked here.`;
}

/** The command that runs a proof again with the same steps. */
export function repeatCommand(run: Run, { id, attempts, repeat, own }: Proof): string {
  if (own && "checks" in own) return "npx playwright test";
  const flags = [
    ...(run.target === "laneproof" ? [] : ["--target", run.target]),
    ...(run.policy ? ["--policy", run.policy.file] : []),
    ...(Object.hasOwn(AGENT_TASKS, id) ? ["--agent", "COMMAND"] : []),
    "--seed",
    String(attempts[0]?.seed ?? run.seed),
    ...(repeat > 1 ? ["--repeat", String(repeat)] : []),
  ];
  const quoted = (word: string): string =>
    /^[\w@+:./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ["npx", "laneproof", "prove", own ? "SCENARIO.json" : id, ...flags].map(quoted).join(" ");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function duration(ms: number): string {
  return Math.abs(ms) < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** Spells out what would hide or reorder text, and what XML cannot hold. */
export function visible(text: string): string {
  return text.replaceAll(
    /(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
