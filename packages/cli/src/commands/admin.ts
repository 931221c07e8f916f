import { rm } from "node:fs/promises";
import { join, relative, resolve, isAbsolute } from "node:path";
import {
  LaneproofError,
  parseShape,
  type Person,
  PrincipalNameSchema,
  type Role,
  ROLES,
} from "@laneproof/core";
import {
  digestOf,
  foundAdministration,
  HostUnreachable,
  newToken,
  plainCode,
  PolicyClient,
  StateFolderBusy,
} from "@laneproof/host";
import type { Command } from "commander";
import {
  type AccessFlags,
  addAccessFlags,
  addressOf,
  operatorAddress,
  writeCredential,
} from "../input/credential.ts";
import { path } from "../input/flags.ts";
import { stateDirOf, stateOption } from "../input/state-dir.ts";
import { policyClient } from "../policy/host-commands.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

type OutFlags = AccessFlags & { readonly out: string };

export function define(command: Command): void {
  command
    .command("init")
    .description("set up a state folder's administration, and write each person's credential")
    .requiredOption("--admin <name...>", "at least two people who draft, review and publish")
    .option("--approver <name...>", "people who approve and reconcile effects")
    .option("--auditor <name...>", "people who may only read")
    .requiredOption("--out <dir>", "where the credentials go, outside the state folder", path)
    .addOption(stateOption())
    .option("--json", "print the result as JSON")
    .action(init);
  command
    .command("credential")
    .description("make a credential for a new person, and print its digest for --appoint")
    .requiredOption("--out <file>", "where it goes", path)
    .option("--json", "print the result as JSON")
    .action(async ({ out, json }: OutFlags) => {
      const digest = await makeCredential(out);
      if (json) return sayJson({ credential: out, digest });
      say(`Keep ${out} secret. Its digest, which is not: ${digest}`);
    });
  addAccessFlags(
    command.command("invite").description("print a one-time code for a person who has no credential"),
  )
    .argument("<name>", "a person whom a published draft has added")
    .action(invite);
  addAccessFlags(command.command("join").description("trade a one-time code for your first credential"))
    .argument("<code>", 'from "laneproof admin invite", or from the console')
    .requiredOption("--out <file>", "where the credential goes", path)
    .action(joinWith);
  addAccessFlags(command.command("rotate").description("replace your own credential"))
    .requiredOption("--out <file>", "where the new one goes", path)
    .action(rotate);
}

async function init(flags: OutFlags & Partial<Record<Role, string[]>>): Promise<void> {
  const stateDir = stateDirOf(flags);
  const way = relative(stateDir, resolve(flags.out));
  if (!way.startsWith("..") && !isAbsolute(way))
    throw new LaneproofError("INVALID", "Agents can read the state folder. Give --out a folder outside it.");
  const names = [...new Set(ROLES.flatMap((role) => flags[role] ?? []))];
  for (const name of names) parseShape(PrincipalNameSchema, name, `The name ${JSON.stringify(name)}`);

  const fileOf = (name: string): string => join(flags.out, `${name}.json`);
  const people: Person[] = [];
  const founded = await (async () => {
    for (const name of names) {
      const roles = ROLES.filter((role) => flags[role]?.includes(name));
      people.push({ name, roles, digest: await makeCredential(fileOf(name)) });
    }
    return foundAdministration(stateDir, people).catch(async (error: unknown) => {
      if (!(error instanceof StateFolderBusy)) throw error;
      return new PolicyClient(await operatorAddress(flags)).found(people);
    });
  })().catch((error: unknown) =>
    discard(
      people.map(({ name }) => fileOf(name)),
      error,
    ),
  );

  const listed = people.map(({ name, roles }) => ({ name, roles, credential: fileOf(name) }));
  if (flags.json) return sayJson({ ...founded, people: listed });
  say(
    `Published version ${founded.version}, which allows nothing. Give each person their own file, and keep no copy:`,
  );
  sayTable(listed.map(({ name, roles, credential }) => [`  ${name}`, roles.join(", "), credential]));
  say(`Other hosts follow this one with --policy-key ${founded.publicKeyFile}`);
}

async function invite(name: string, flags: AccessFlags): Promise<void> {
  const invitation = await (await policyClient(flags)).invitePerson(name);
  if (flags.json) return sayJson(invitation);
  say(`Give this to ${name} alone. It works once, before ${invitation.expiresAt}:`);
  say(`  laneproof admin join ${invitation.code} --url ${(await addressOf(flags)).url} --out ${name}.json`);
}

async function joinWith(code: string, flags: OutFlags): Promise<void> {
  const host =
    flags.url === undefined
      ? await operatorAddress(flags)
      : { url: flags.url, hostMustKnow: plainCode(code) };
  const digest = await makeCredential(flags.out);
  const joined = await new PolicyClient({ ...host, token: "" })
    .join(code, digest)
    .catch((error: unknown) => discard([flags.out], error));
  if (flags.json) return sayJson({ ...joined, credential: flags.out });
  say(
    `You are ${joined.name} (${joined.roles.join(", ")}). Keep ${flags.out} secret, and give it as --credential.`,
  );
}

async function rotate(flags: OutFlags): Promise<void> {
  const client = await policyClient(flags);
  const digest = await makeCredential(flags.out);
  const { version } = await client.rotateOwn(digest).catch((error: unknown) => discard([flags.out], error));
  if (flags.json) sayJson({ version, credential: flags.out });
  else say(`From version ${version} on, your credential is ${flags.out}. Delete the old one.`);
}

async function makeCredential(file: string): Promise<string> {
  const token = newToken();
  await writeCredential(file, () => token);
  return digestOf(token);
}

/** If the answer was lost, the host may have taken the credentials, so they are kept. */
async function discard(files: readonly string[], error: unknown): Promise<never> {
  if (!(error instanceof HostUnreachable)) await Promise.all(files.map((file) => rm(file, { force: true })));
  throw error;
}
