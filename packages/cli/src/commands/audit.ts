import { type AuditEntry, type AuditFilter, LaneproofError, matchesEntry, momentIn } from "@laneproof/core";
import { type ChainedEntry, findDevice, readAudit } from "@laneproof/store";
import { type Command, InvalidArgumentError } from "commander";
import { wholeNumber } from "../input/flags.ts";
import { addStateFlags, stateDirOf, type StateFlags } from "../input/state-dir.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  const add = (name: string, summary: string): Command =>
    addStateFlags(command.command(name).description(summary));
  add("list", "decrypt and print the log, oldest first")
    .option("--kind <prefix>", 'only entries whose kind starts so, like "policy."')
    .option("--by <name>", 'only entries of this caller, like "alice" or "actor:ada"')
    .option("--text <words>", "only entries with all these words, such as a lane's id")
    .option("--since <time>", "only entries from this day or time on", moment("first"))
    .option("--until <time>", "only entries up to this day or time", moment("last"))
    .option("--after <n>", "only entries after this position", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .action(list);
  add("verify", "check that no entry was edited, moved or removed")
    .option("--head <hash>", "a head that an earlier verify printed, which the log must still hold", hash)
    .action(verify);
}

async function list(flags: StateFlags & AuditFilter & { text?: string; after?: number }): Promise<void> {
  const filter = { ...flags, q: flags.text };
  const entries: AuditEntry[] = [];
  for await (const { entry } of entriesIn(flags)) {
    if (entry.position <= (flags.after ?? 0) || !matchesEntry(entry, filter)) continue;
    if (flags.json) entries.push(entry);
    else
      say(
        `${entry.position} ${entry.at} ${entry.kind} by ${entry.by} ${JSON.stringify(entry.details ?? {})}`,
      );
  }
  if (flags.json) sayJson({ entries });
}

async function verify(flags: StateFlags & { head?: string }): Promise<void> {
  let [first, last]: (ChainedEntry | undefined)[] = [];
  let entries = 0;
  let found = flags.head === undefined;
  for await (last of entriesIn(flags)) {
    first ??= last;
    entries++;
    found ||= last.hash === flags.head;
  }
  const pruned = (last?.entry.position ?? 0) - entries;
  if (first === undefined || last === undefined || !found) {
    const lacks = found ? "has no entry" : "does not hold that --head";
    throw new LaneproofError(
      "STORE_FAILED",
      `The audit log ${lacks}: it was put back to an older copy, or replaced.${
        pruned > 0 ? " Or retention has dropped the entry of that head." : ""
      }`,
    );
  }
  const [since, restarted] = [first.entry.at, first.entry.kind === "audit.restarted"];
  if (flags.json) return sayJson({ entries, pruned, head: last.hash, since, restarted });
  say(`The audit log is intact: ${entries} entries since ${since}.`);
  if (pruned > 0) say(`Retention has dropped ${pruned} more.`);
  if (restarted) say("It was begun anew then. This device had a log before, which is not here.");
  say(`Its head is ${last.hash}. Keep that elsewhere, and give it to --head next time.`);
}

async function* entriesIn({ state }: StateFlags): AsyncGenerator<ChainedEntry> {
  const stateDir = stateDirOf({ state });
  const device = await findDevice(stateDir);
  if (device === undefined)
    throw new LaneproofError(
      "UNAVAILABLE",
      `${stateDir} has no device.json, so it has no audit log. Check --state.`,
    );
  yield* readAudit(stateDir, device);
}

function moment(end: "first" | "last"): (text: string) => number {
  return (text) => {
    const at = momentIn(text, end);
    if (at !== undefined) return at;
    throw new InvalidArgumentError("Give a day like 2030-01-31, or a time like 2030-01-31T09:30:00Z.");
  };
}

function hash(text: string): string {
  if (/^[0-9a-f]{64}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError('Give the 64 hex digits that "laneproof audit verify" printed.');
}
