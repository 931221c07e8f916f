import {
  AGENT_TASKS,
  type Contents,
  counted,
  DRIVER_BROKE,
  folderVerdict,
  type FolderVerdict,
  type Integrity,
  keyId,
  namedKey,
  type Proof,
  type Run,
  type Signer,
  type Subject,
} from "@laneproof/verify";

/** Near the start of every report. It marks a file that laneproof wrote and may replace. */
export const REPORT_MARK = "laneproof/report/v1";

const HEADLINE: Readonly<Record<FolderVerdict, string>> = {
  pass: "Pass",
  fail: "Fail",
  inconclusive: "Inconclusive",
  "not-intact": "Not intact",
};

/** A pass is only the signer's word if any verdict in it is. */
export function headlineOf(folder: Contents & Integrity): string {
  const verdict = folderVerdict(folder);
  const signers = verdict === "pass" && folder.kind === "run" && Boolean(folder.notRejudged?.length);
  return `${HEADLINE[verdict]}${signers ? ", on the signer's word" : ""}`;
}

/** Explains the mark of `verdictCell`, for this many proofs. */
export function signersWordLine(count: number): string {
  return count === 1
    ? "1 verdict is the signer's, and was not worked out again: this laneproof does not have that version of its scenario."
    : `${count} verdicts are the signer's, and were not worked out again: this laneproof does not have those versions of their scenarios.`;
}

/** For a list of what was not run. */
export function brokenDriverLines(proofs: readonly Proof[]): string[] {
  const broke = proofs.filter(({ checks }) => checks.some(({ finding }) => finding === DRIVER_BROKE));
  return broke.length > 0 ? [`The checks of ${broke.map(({ id }) => id).join(", ")}: the driver broke.`] : [];
}

export function limitsOfRun({ kind }: Subject): string[] {
  return [
    "These are executed runs on one browser and machine, not a mathematical proof.",
    kind === "driver"
      ? "The driver is trusted to give each step to the host that ships, and to guard nothing itself."
      : "A lane is not an operating-system sandbox: an agent with a shell can go around it.",
    "A signature says who ran the proofs, no more. Whoever holds the key can invent evidence.",
    "Nothing here shows that an agent follows a procedure, or how keys are kept in production.",
  ];
}

/** A proof's limits, with the value wherever one quotes a parameter such as `watchTicks`. */
export function limitsOf({ nonClaims, parameters }: Proof): string[] {
  const value = (name: string): string =>
    Object.hasOwn(parameters, name) ? clipped(withUnit(name, parameters[name]), 80) : name;
  return nonClaims.map((limit) => limit.replaceAll(/\b[a-z]+[A-Z]\w*/g, value));
}

/** Such as "watch ticks: 20; tick: 50 ms". */
export function parametersOf({ parameters }: Proof): string {
  const label = (name: string): string =>
    name.replace(/Ms$/, "").replaceAll(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return Object.entries(parameters)
    .map(([name, value]) => `${label(name)}: ${withUnit(name, value)}`)
    .join("; ");
}

function withUnit(name: string, value: unknown): string {
  return `${String(value)}${name.endsWith("Ms") ? " ms" : ""}`;
}

export function commitOf({ commit, dirty }: Run, { kind }: Subject): string {
  if (commit === null) return "none: not a git checkout";
  const caveat = kind === "laneproof" ? ". It only dates the run: no file of it was tested." : "";
  return `${commit}${dirty ? " with uncommitted changes" : ""}${caveat}`;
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
  const names = own ? ["SCENARIO.json"] : [id];
  const flags = [
    ...subjectFlags(run),
    ...(run.policy ? ["--policy", run.policy.file] : []),
    ...(Object.hasOwn(AGENT_TASKS, id) ? ["--agent", "COMMAND"] : []),
    "--seed",
    String(attempts[0]?.seed ?? run.seed),
    ...(repeat > 1 ? ["--repeat", String(repeat)] : []),
  ];
  const quoted = (word: string): string =>
    /^[\w@+:./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ["npx", "laneproof", "prove", ...names, ...flags].map(quoted).join(" ");
}

function subjectFlags({ subject, target }: Run): string[] {
  if (subject?.kind === "driver") return ["--driver", subject.name];
  if (subject?.kind === "mcp") return ["--mcp", subject.name];
  if (subject?.kind === "declaration") return ["--config", subject.name];
  const adapter = subject?.kind === "tool" ? subject.files[0] : undefined;
  if (adapter) return ["--target", adapter.path.startsWith("../") ? "ADAPTER.mjs" : `./${adapter.path}`];
  return target === "laneproof" ? [] : ["--target", target];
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
