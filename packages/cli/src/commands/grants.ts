import { type Grant, type Granting, GrantingSchema, LaneproofError } from "@laneproof/core";
import { HostClient } from "@laneproof/host";
import { type Command, Option } from "commander";
import { runningHost } from "../host/find-host.ts";
import { laneIdOf } from "../host/lane-name.ts";
import { type AccessFlags, addAccessFlags, addressOf } from "../input/credential.ts";
import { stateDirOf } from "../input/state-dir.ts";
import { say, sayJson, tableLines } from "../terminal/print.ts";

interface Flags extends AccessFlags, Granting {
  readonly lane?: string;
}

export function define(command: Command): void {
  const listing = (one: Command): Command =>
    addAccessFlags(one)
      .option("--lane <lane>", "every request of one lane: its id, or the name of an open lane")
      .action((_own, self: Command) => list(self.optsWithGlobals()));
  const deciding = (
    name: string,
    summary: string,
    call: (client: HostClient, id: string, flags: Flags) => Promise<Grant>,
  ): Command =>
    addAccessFlags(command.command(name).description(summary))
      .argument("<request>", "its id, like grant-0123456789abcdef")
      .action(async (id: string, _own, self: Command) => {
        const flags: Flags = self.optsWithGlobals();
        const grant = await call((await clientOf(flags)) ?? noHost(flags), id, flags);
        if (flags.json) sayJson(grant);
        else sayGrants([grant]);
      });

  listing(command).enablePositionalOptions();
  listing(command.command("list").description("list the requests that wait for a decision (the default)"));
  deciding("grant", "add what a request asks for to its open lane", (client, id, { effects }) =>
    client.grant(id, { effects }),
  ).addOption(
    new Option(
      "--effects <mode>",
      "for a rule: hold each matching request for approval (the default), or send it",
    ).choices(GrantingSchema.properties.effects.enum),
  );
  deciding("decline", "refuse a request; the lane cannot ask for it again", (client, id) =>
    client.decline(id),
  );
}

async function list(flags: Flags): Promise<void> {
  const { lane, json } = flags;
  const client = (await clientOf(flags)) ?? (lane === undefined ? undefined : noHost(flags));
  const grants = (await client?.grants(lane === undefined ? undefined : await laneIdOf(client, lane))) ?? [];
  if (json) return sayJson({ grants });
  if (client === undefined) return say(`No request waits: no host is running on ${stateDirOf(flags)}.`);
  if (grants.length === 0)
    return say(lane === undefined ? "No request waits." : "That lane has asked for nothing.");
  sayGrants(grants);
  if (grants.some(({ state }) => state === "waiting"))
    say('Decide with "laneproof grants grant REQUEST" or "laneproof grants decline REQUEST".');
}

/** What the agent or a page wrote is quoted. */
function sayGrants(grants: readonly Grant[]): void {
  const rows = grants.map(({ id, lane, holder, state }) => [id, lane, holder, state]);
  const [head, ...lines] = tableLines([["request", "lane", "holder", "state"], ...rows]);
  const line = (label: string, text: string | undefined): void =>
    text ? say(`  ${label.padEnd(8)} ${text}`) : undefined;
  say(head);
  grants.forEach((grant, at) => {
    const { rule, decidedBy, decidedAt = 0 } = grant;
    say(lines[at]);
    line("allows", grant.allows);
    line("rule", rule && JSON.stringify(rule));
    line("approval", approvalOf(grant));
    line("warning", grant.warning);
    line("reason", `${JSON.stringify(grant.reason)} (the agent's words)`);
    line("decided", decidedBy && `by ${decidedBy} at ${new Date(decidedAt).toISOString()}`);
  });
}

function approvalOf({ state, rule }: Grant): string | undefined {
  if (rule === undefined || (state !== "waiting" && state !== "granted")) return undefined;
  if (rule.effect === "allow") return "None, unless the lane's own terms or the policy ask for it.";
  return `Each one is held for "laneproof effects approve"${state === "waiting" ? ", unless you grant it with --effects allow" : ""}.`;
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
