import { resolve } from "node:path";
import { type Effect, isOpen, LaneproofError } from "@laneproof/core";
import { defaultStateDir, HostClient } from "@laneproof/host";
import { Argument, type Command } from "commander";
import { type AccessFlags, addAccessFlags, addressOf } from "../keeping/credential.ts";
import { runningHost } from "../keeping/find-host.ts";
import { laneIdOf } from "../keeping/lane-name.ts";
import { say, sayJson, sayTable } from "../terminal.ts";

const OUTCOMES = ["applied", "not-applied"] as const;

interface Flags extends AccessFlags {
  readonly lane?: string;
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
  onEffect("show", "show an effect, and while it is held, its body with credentials masked").action(
    (id: string, _own, self: Command) => show(id, self.optsWithGlobals()),
  );
  onEffect("approve", "let a held request leave, once").action((id: string, _own, self: Command) =>
    decide(self.optsWithGlobals(), "Approved", (client) => client.approve(id)),
  );
  onEffect("deny", "refuse a held request").action((id: string, _own, self: Command) =>
    decide(self.optsWithGlobals(), "Denied", (client) => client.deny(id)),
  );
  onEffect("reconcile", "record what became of an unknown effect, after looking on its site")
    .addArgument(new Argument("<outcome>", "what the site shows").choices(OUTCOMES))
    .action((id: string, outcome: (typeof OUTCOMES)[number], _own, self: Command) =>
      decide(self.optsWithGlobals(), "Reconciled", (client) => client.reconcile(id, outcome)),
    );
}

async function list(flags: Flags): Promise<void> {
  const client = await clientOf(flags);
  const effects = await client.effects(
    flags.lane === undefined ? undefined : await laneIdOf(client, flags.lane),
  );
  if (flags.json) return sayJson({ effects });
  if (effects.length > 0) return sayEffects(effects);
  say(flags.lane === undefined ? "Every effect is settled." : "That lane has no effects.");
}

async function show(id: string, flags: Flags): Promise<void> {
  const effect = await (await clientOf(flags)).effect(id);
  if (flags.json) return sayJson(effect);
  const { reason, decisions = [], heldUntil, request } = effect;
  sayEffects([effect]);
  if (reason !== undefined) say(`Reason: ${reason}`);
  for (const { decision, by, at } of decisions) say(`Decision: ${decision}, by ${by} at ${timeOf(at)}`);
  if (request !== undefined) {
    if (heldUntil !== undefined) say(`It waits for an approver until ${timeOf(heldUntil)}.`);
    say(`The page wrote what follows${request.complete ? "" : ", and not all of it can be shown"}:`);
    // Each line is marked, so that a body cannot pass for this command's own words.
    for (const line of [`${effect.method} ${request.url}`, "", ...request.body.split(/\r?\n/)])
      say(`> ${line}`);
  } else if (isOpen(effect) && effect.state !== "in-flight") {
    say(`Look on the site, then run: laneproof effects reconcile ${effect.id} applied (or not-applied)`);
  }
}

async function decide(
  flags: Flags,
  done: string,
  call: (client: HostClient) => Promise<Effect>,
): Promise<void> {
  const effect = await call(await clientOf(flags));
  if (flags.json) sayJson(effect);
  else say(`${done} ${effect.id}: ${effect.method} ${effect.url} is ${effect.state}.`);
}

/** With no host the ledger cannot be read, and an empty list would pass for "nothing is unknown". */
async function clientOf(flags: Flags): Promise<HostClient> {
  if (flags.credential !== undefined || flags.url !== undefined)
    return new HostClient(await addressOf(flags));
  const stateDir = resolve(flags.state ?? defaultStateDir());
  const host = await runningHost(stateDir);
  if (host) return host.client;
  throw new LaneproofError(
    "UNAVAILABLE",
    `No host is running on ${stateDir}, so its ledger cannot be read. Check --state, or start one there with "laneproof serve".`,
  );
}

function sayEffects(effects: readonly Effect[]): void {
  const row = ({
    id,
    lane,
    epoch,
    state,
    unheard,
    status,
    method,
    url,
    operations = [],
  }: Effect): string[] => [
    id,
    lane,
    String(epoch),
    unheard && state === "answered" ? "answered, unheard" : state,
    String(status ?? "-"),
    [method, url, ...operations].join(" "),
  ];
  sayTable([["effect", "lane", "epoch", "state", "status", "request"], ...effects.map(row)]);
}

function timeOf(at: number): string {
  return new Date(at).toISOString();
}
