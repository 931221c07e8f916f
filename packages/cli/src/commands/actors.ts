import { generationOf, type Pairing } from "@laneproof/core";
import { plainCode, PolicyClient } from "@laneproof/host";
import type { Command } from "commander";
import { type AccessFlags, addAccessFlags, operatorAddress, writeCredential } from "../input/credential.ts";
import { path } from "../input/flags.ts";
import { policyClient } from "../policy/host-commands.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

const ENDINGS = {
  rotate: "end an actor's credentials and lanes on every host; it can pair again",
  revoke: "take an actor's grant away, and end its credentials and lanes on every host",
} as const;

export function define(command: Command): void {
  const add = (name: string, summary: string): Command =>
    addAccessFlags(command.command(name).description(summary));
  add("list", "list the actors and their generations").action(list);
  add("invite", "print a one-time code with which an actor pairs with this host")
    .argument("<actor>", "the name in its grant")
    .action(async (actor: string, flags: AccessFlags) => {
      const invitation = await (await policyClient(flags)).invite(actor);
      if (flags.json) return sayJson(invitation);
      say(`Run this once, as the agent's user, before ${invitation.expiresAt}:`);
      say(`  laneproof actors pair ${invitation.code} --out ${actor}.json`);
    });
  add("pair", "trade a one-time code for a credential")
    .argument("<code>", 'from "laneproof actors invite"')
    .requiredOption("--out <file>", "where the credential goes", path)
    .action(pair);
  for (const how of ["rotate", "revoke"] as const) {
    add(how, ENDINGS[how])
      .argument("<actor>", "the name in its grant")
      .action(async (actor: string, flags: AccessFlags) => {
        const ended = await (await policyClient(flags)).end(actor, how);
        if (flags.json) sayJson(ended);
        else say(`Version ${ended.version} ends generation ${ended.generation - 1} of ${actor}.`);
      });
  }
}

async function list(flags: AccessFlags): Promise<void> {
  const edition = await (await policyClient(flags)).edition();
  const actors = edition.actors.map(({ name }) => ({
    name,
    generation: generationOf(edition, name),
    revoked: !edition.policy.grants?.some(({ actor }) => actor === name),
  }));
  if (flags.json) return sayJson({ actors });
  if (actors.length === 0) return say("The policy has no grant.");
  const rows = actors.map(({ name, generation, revoked }) => [
    name,
    String(generation),
    revoked ? "revoked" : "granted",
  ]);
  sayTable([["actor", "generation", "state"], ...rows]);
}

async function pair(code: string, flags: AccessFlags & { out: string }): Promise<void> {
  const host =
    flags.url === undefined
      ? await operatorAddress(flags)
      : { url: flags.url, hostMustKnow: plainCode(code) };
  const client = new PolicyClient({ ...host, token: "" });
  let identity: Omit<Pairing, "credential"> | undefined;
  await writeCredential(flags.out, async () => {
    const { credential, ...rest } = await client.pair(code);
    identity = rest;
    return credential;
  });
  if (flags.json) return sayJson({ ...identity, credential: flags.out });
  say(
    `Paired as ${identity?.actor}, generation ${identity?.generation}. Give "run" and "mcp": --credential ${flags.out}`,
  );
}
