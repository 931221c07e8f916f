import {
  formatOriginPattern,
  type Grant,
  type Granting,
  GrantingSchema,
  LaneproofError,
  type NamedRefusal,
  NamedRefusalSchema,
  parseOrigins,
} from "@laneproof/core";
import { HostClient } from "@laneproof/host";
import { type Command, Option } from "commander";
import { runningHost } from "../host/find-host.ts";
import { laneIdOf } from "../host/lane-name.ts";
import { type AccessFlags, addAccessFlags, addressOf } from "../input/credential.ts";
import { stateDirOf } from "../input/state-dir.ts";
import { sayGrants, sayPreview } from "../terminal/grant-text.ts";
import { say, sayJson } from "../terminal/print.ts";

interface Flags extends AccessFlags, Granting, Pick<NamedRefusal, "access"> {
  readonly lane?: string;
  readonly inForce?: boolean;
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  const listing = (one: Command): Command =>
    addAccessFlags(one)
      .option("--lane <lane>", "every request and grant of one lane: its id, or the name of an open lane")
      .option("--in-force", "what is granted or denied now, and can be withdrawn")
      .action((_own, self: Command) => list(self.optsWithGlobals()));
  const deciding = (
    name: string,
    summary: string,
    call: (client: HostClient, id: string, flags: Flags) => Promise<Grant>,
  ): Command =>
    addAccessFlags(command.command(name).description(summary))
      .argument(name === "withdraw" ? "<grant>" : "<request>", "its id, like grant-0123456789abcdef")
      .action(async (id: string, _own, self: Command) => {
        const flags: Flags = self.optsWithGlobals();
        sayDecided(await call((await clientOf(flags)) ?? noHost(flags), id, flags), flags);
      });
  const effectsOption = (): Option =>
    new Option(
      "--effects <mode>",
      "for a rule: hold each matching request for approval (the default), or send it",
    ).choices(GrantingSchema.properties.effects.enum);

  listing(command).enablePositionalOptions();
  listing(command.command("list").description("list the requests that wait for a decision (the default)"));
  deciding("grant", "add what a request asks for to its open lane", (client, id, { effects }) =>
    client.grant(id, { effects }),
  ).addOption(effectsOption());
  deciding("decline", "refuse a request; the lane cannot ask for it again", (client, id) =>
    client.decline(id),
  );
  addAccessFlags(command.command("add").description("grant what a lane was refused, without its asking"))
    .argument("<lane>", "its id or name")
    .argument("<refused>", "an origin, or the id of a denied effect")
    .addOption(
      new Option(
        "--access <access>",
        "for an origin: which of its refusals to lift (default: the latest)",
      ).choices(NamedRefusalSchema.properties.access.enum),
    )
    .addOption(effectsOption())
    .option("--dry-run", "only show what it would allow")
    .action((lane: string, refused: string, _own, self: Command) =>
      add(lane, refused, self.optsWithGlobals()),
    );
  deciding("withdraw", "end a grant, or a decision on an action, at once", (client, id) =>
    client.withdraw(id),
  );
}

async function list(flags: Flags): Promise<void> {
  const { lane, inForce, json } = flags;
  const client = (await clientOf(flags)) ?? (lane === undefined ? undefined : noHost(flags));
  const grants = client === undefined ? [] : await listed(client, flags);
  if (json) return sayJson({ grants });
  const none = inForce ? "Nothing is granted or denied" : "No request waits";
  if (client === undefined) return say(`${none}: no host is running on ${stateDirOf(flags)}.`);
  if (grants.length === 0)
    return say(lane === undefined || inForce ? `${none}.` : "That lane has asked for nothing.");
  sayGrants(grants);
  if (grants.some(({ state }) => state === "waiting"))
    say('Decide with "laneproof grants grant REQUEST" or "laneproof grants decline REQUEST".');
  if (inForce) say('End one with "laneproof grants withdraw GRANT".');
}

async function listed(client: HostClient, { lane, inForce }: Flags): Promise<Grant[]> {
  if (lane === undefined) return inForce ? client.grantsInForce() : client.grants();
  const id = await laneIdOf(client, lane);
  // An ended lane's record has its grants as they last stood.
  return inForce ? (await client.grantsInForce()).filter((one) => one.lane === id) : client.grants(id);
}

async function add(lane: string, refused: string, flags: Flags): Promise<void> {
  const { access, effects, dryRun, json } = flags;
  const named = /^effect-[0-9a-z]+$/.test(refused) ? { effect: refused } : { origin: originMeant(refused) };
  const client = (await clientOf(flags)) ?? noHost(flags);
  const id = await laneIdOf(client, lane);
  if (!dryRun) return sayDecided(await client.grantRefused(id, { ...named, access, effects }), flags);
  const { change, whyNot } = await client.previewGrant(id, { ...named, access });
  const rule = change?.rule && { ...change.rule, effect: effects ?? change.rule.effect };
  sayPreview({ change: change && { ...change, rule }, whyNot }, json);
}

/** It is written as for `--allow`. */
function originMeant(text: string): string {
  const [first, ...more] = parseOrigins("refused", [text]);
  if (first && !first.wildcard && more.length === 0) return formatOriginPattern(first);
  throw new LaneproofError(
    "INVALID",
    `${JSON.stringify(text)} is not exactly one origin. Write it as its refusal does, like https://shop.example.`,
  );
}

function sayDecided(grant: Grant, { json }: Flags): void {
  if (json) sayJson(grant);
  else sayGrants([grant]);
}

/** Undefined if no host runs on the state folder. */
async function clientOf(flags: Flags): Promise<HostClient | undefined> {
  if (flags.url === undefined) {
    const host = await runningHost(stateDirOf(flags));
    if (host === undefined || flags.credential === undefined) return host?.client;
  }
  return new HostClient(await addressOf(flags));
}

function noHost(flags: Flags): never {
  throw new LaneproofError(
    "UNAVAILABLE",
    `No host is running on ${stateDirOf(flags)}, so no lane is open. Check --state. "laneproof lanes record" has an ended lane's requests.`,
  );
}
