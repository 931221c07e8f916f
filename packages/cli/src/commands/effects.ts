import { type Effect, isInDoubt, LaneproofError, messageOf } from "@laneproof/core";
import { HostClient, type LedgerCalls, withStoppedLedger } from "@laneproof/host";
import type { Command } from "commander";
import { runningHost } from "../host/find-host.ts";
import { laneIdOf } from "../host/lane-name.ts";
import { type AccessFlags, addAccessFlags, addressOf, credentialIn } from "../input/credential.ts";
import { stateDirOf } from "../input/state-dir.ts";
import { sayEffects } from "../terminal/effect-text.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { sayGrants, sayPreview } from "../terminal/grant-text.ts";
import { say, sayJson, warn } from "../terminal/print.ts";

const OUTCOMES = ["applied", "not-applied"] as const;

interface Flags extends AccessFlags {
  readonly lane?: string;
  readonly all?: boolean;
  readonly restOfLane?: boolean;
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  const listing = (one: Command): Command =>
    addAccessFlags(one)
      .option("--lane <lane>", "every effect of one lane: its id, or the name of an open lane")
      .action((_own, self: Command) => list(self.optsWithGlobals()));
  const onEffect = (name: string, summary: string): Command =>
    addAccessFlags(command.command(name).description(summary)).argument("<effect>", "its id");

  listing(command).enablePositionalOptions();
  listing(command.command("list").description("list the effects that are not settled (the default)"));
  onEffect("show", "show an effect with all its fields, and while it is held, its body").action(
    (id: string, _own, self: Command) => show(id, self.optsWithGlobals()),
  );
  for (const [verb, summary, later] of [
    ["approve", "let a held request leave, once", "send"],
    ["deny", "refuse a held request", "refuse"],
  ] as const) {
    onEffect(verb, summary)
      .option("--rest-of-lane", `also ${later} the lane's later requests of this action, without asking`)
      .option("--dry-run", "with --rest-of-lane: only show what that covers")
      .action((id: string, _own, self: Command) => decide(verb, id, self.optsWithGlobals()));
  }
  addAccessFlags(
    command
      .command("reconcile")
      .description("record what became of effects in doubt, after looking on their site"),
  )
    .usage("[options] <effect...> <applied|not-applied>")
    .argument("<effect...>", "their ids, and then what the site shows: applied or not-applied")
    .option("--all", "in place of ids: every effect that is in doubt")
    .option("--lane <lane>", "with --all: only this lane's")
    .action((words: string[], _own, self: Command) => reconcile(words, self.optsWithGlobals()));
}

async function list(flags: Flags): Promise<void> {
  const effects = await withLedger(flags, (calls) => effectsOf(calls, flags));
  if (flags.json) return sayJson({ effects });
  if (effects.length === 0)
    return say(flags.lane === undefined ? "Every effect is settled." : "That lane has no effects.");
  sayEffects(effects, "brief");
}

async function show(id: string, flags: Flags): Promise<void> {
  const effect = await withLedger(flags, (calls) => calls.effect(id));
  if (flags.json) return sayJson(effect);
  const { heldUntil, request } = effect;
  sayEffects([effect], "whole");
  if (request !== undefined) {
    if (heldUntil !== undefined) say(`It waits for an approver until ${new Date(heldUntil).toISOString()}.`);
    say(`The page wrote what follows${request.complete ? "" : ", and not all of it can be shown"}:`);
    // Each line is marked, so that a body cannot pass for this command's own words.
    for (const line of [
      `${effect.sentAs ?? effect.method} ${request.url}`,
      "",
      ...request.body.split(/\r?\n/),
    ])
      say(`> ${line}`);
  } else if (isInDoubt(effect)) {
    say(`Look on the site, then run: laneproof effects reconcile ${effect.id} applied (or not-applied)`);
  }
}

async function decide(verb: "approve" | "deny", id: string, flags: Flags): Promise<void> {
  if (flags.dryRun && !flags.restOfLane)
    throw new LaneproofError(
      "INVALID",
      '--dry-run needs --rest-of-lane. "laneproof effects show" shows one request.',
    );
  await withLedger(flags, async (calls) => {
    if (!(calls instanceof HostClient))
      throw new LaneproofError("STALE_EFFECT", "No host is running, so nothing is held. Check --state.");
    if (flags.restOfLane) return decideAction(calls, id, verb === "approve" ? "allow" : verb, flags);
    const effect = await calls[verb](id);
    if (flags.json) sayJson(effect);
    else sayDecided(verb === "approve" ? "Approved" : "Denied", effect);
  });
}

async function decideAction(
  client: HostClient,
  id: string,
  decision: "allow" | "deny",
  { dryRun, json }: Flags,
): Promise<void> {
  if (dryRun) return sayPreview((await client.previewAction(id))[decision], json);
  const { grant, effect } = await client.decideAction(id, decision);
  if (json) return sayJson({ grant, effect });
  sayGrants([grant]);
  say(`${effect.id} is ${effect.state}.${effect.reason ? ` ${effect.reason}` : ""}`);
  say(`To end it: laneproof grants withdraw ${grant.id}`);
}

async function reconcile(words: readonly string[], flags: Flags): Promise<void> {
  const outcome = OUTCOMES.find((one) => one === words.at(-1));
  const named = [...new Set(words.slice(0, -1))];
  if (outcome === undefined || named.length > 0 === (flags.all === true)) {
    throw new LaneproofError(
      "INVALID",
      "Give the effects' ids or --all, and then applied or not-applied, as in: laneproof effects reconcile ID ID applied",
    );
  }
  const several = named.length !== 1;
  const effects = await withLedger(flags, async (calls) => {
    const ids = flags.all ? (await effectsOf(calls, flags)).filter(isInDoubt).map(({ id }) => id) : named;
    const done: Effect[] = [];
    for (const id of ids) {
      try {
        done.push(await calls.reconcile(id, outcome));
      } catch (error) {
        if (!several) throw error;
        warn(`${id} was not reconciled. ${messageOf(error)}`);
        process.exitCode = EXIT.fails;
      }
    }
    return done;
  });
  if (flags.json) return sayJson(several ? { effects } : effects[0]);
  for (const effect of effects) sayDecided("Reconciled", effect);
  if (flags.all && effects.length === 0 && !process.exitCode) say("No effect is in doubt.");
}

function sayDecided(done: string, { id, method, url, state }: Effect): void {
  say(`${done} ${id}: ${method} ${url} is ${state}.`);
}

async function effectsOf(calls: LedgerCalls, { lane }: Flags): Promise<Effect[]> {
  return calls.effects(
    lane !== undefined && calls instanceof HostClient ? await laneIdOf(calls, lane) : lane,
  );
}

/** Asks the host, or with none running, opens the state folder's ledger itself. */
async function withLedger<Result>(
  flags: Flags,
  work: (calls: LedgerCalls) => Promise<Result>,
): Promise<Result> {
  const stateDir = stateDirOf(flags);
  const host = flags.url === undefined ? await runningHost(stateDir) : undefined;
  if (flags.url === undefined && host === undefined)
    return withStoppedLedger(
      stateDir,
      flags.credential === undefined ? undefined : await credentialIn(flags),
      work,
    );
  return work(host && flags.credential === undefined ? host.client : new HostClient(await addressOf(flags)));
}
