import { LaneproofError, parseSecret, parseSecretName, type WrittenSecret } from "@laneproof/core";
import { addSecret, type ListedSecret, listSecrets, removeSecret } from "@laneproof/host";
import { type Command, Option } from "commander";
import { wholeNumber } from "../input/flags.ts";
import { readSecretValue } from "../input/secret-value.ts";
import { addStateFlags, stateDirOf, type StateFlags } from "../input/state-dir.ts";
import { say, sayJson, sayTable, warn } from "../terminal/print.ts";

interface Flags
  extends StateFlags, Pick<WrittenSecret, "user" | "field" | "operation" | "exact" | "insecureHttp"> {
  readonly totp?: boolean;
  readonly basic?: boolean;
  readonly timeoutMs?: number;
}

const ADD_HELP = `
<url> is the address to which the sign-in is sent. An origin alone stands for its usual sign-in paths.
The value is asked for, or read from standard input. It is never an argument.

Examples:
  laneproof secrets add shop https://shop.example/login --user ada
  laneproof secrets add shop-code https://shop.example --totp < seed.txt
  laneproof secrets add wiki https://wiki.example --basic --user ada -- pass show wiki`;

export function define(secrets: Command): void {
  const add = (
    usage: string,
    summary: string,
    action: (flags: Flags, ...args: string[]) => Promise<void> | void,
  ): Command => {
    const command = addStateFlags(secrets.command(usage, { isDefault: action === list })).description(
      summary,
    );
    return command.action(() => action(command.optsWithGlobals<Flags>(), ...command.args));
  };
  addStateFlags(secrets).enablePositionalOptions();
  add("list", "list the secrets, with their origins and placeholders", list);
  add(
    "add <name> <url> [command...]",
    "keep a secret, or after -- a command that prints it; replaces one of that name",
    keep,
  )
    .option("--user <name>", "the user name that goes with it")
    .addOption(
      new Option("--totp", "it is the seed of one-time codes: base32, or an otpauth:// URL").conflicts(
        "basic",
      ),
    )
    .option("--basic", "send it as HTTP Basic with every request to the origin; needs --user")
    .option("--field <name>", "its field in the request, if that has an unusual name")
    .option("--operation <name>", "the sign-in's GraphQL mutation or action, if that has an unusual name")
    .option("--exact", "the sign-in is sent to / itself, and not to a usual sign-in path")
    .option("--insecure-http", "accept an http:// origin that is not on this machine")
    .option("--timeout-ms <n>", "how long the command may take (default: 30000)", wholeNumber(1, 240_000))
    .addHelpText("after", ADD_HELP);
  add("remove <name>", "remove a secret, also from open lanes", remove);
}

async function list(flags: Flags): Promise<void> {
  const { secrets, problems } = await listSecrets(stateDirOf(flags));
  for (const problem of problems) warn(problem);
  if (flags.json) return sayJson({ secrets });
  if (secrets.length === 0) return say('There are no secrets. "laneproof secrets add NAME URL" adds one.');
  sayTable([["secret", "kind", "for", "user", "placeholder", "from", "state"], ...secrets.map(row)]);
}

function row({ name, kind, origin, address, user, placeholder, from, paused }: ListedSecret): string[] {
  return [name, kind, address ?? origin, user ?? "-", placeholder ?? "-", from, paused ? "paused" : "ready"];
}

async function keep(flags: Flags, name = "", url = "", ...command: string[]): Promise<void> {
  const { user, field, operation, exact, insecureHttp, timeoutMs } = flags;
  // Without the dashes it is more likely the password, which must be neither run nor printed.
  if (command.length > 0 && process.argv.at(-command.length - 1) !== "--") {
    throw new LaneproofError(
      "INVALID",
      "A secret's value is never an argument. Type it when asked, send it to standard input, or put a command that prints it after --.",
    );
  }
  const kind = flags.totp ? "totp" : flags.basic ? "basic" : "password";
  const written = { name, url, kind, user, field, operation, exact, insecureHttp } as const;
  const prompt = `${flags.totp ? "Seed" : "Password"} for ${parseSecret(written).origin} (not shown): `;
  const source = command.length > 0 ? { command, timeoutMs } : { value: await readSecretValue(prompt) };
  const { masked, ...added } = await addSecret(stateDirOf(flags), { ...written, ...source });
  if (!masked)
    warn(
      "This value is too short or too common to take out of a server's answers. If one repeats it, the agent can read it.",
    );
  if (flags.json) return sayJson(added);
  const how =
    added.placeholder === undefined ? "signs in with no typing" : `types ${added.placeholder} in its place`;
  say(
    `The secret "${added.name}" is kept for ${added.address ?? added.origin}. A lane with --secret ${added.name} ${how}.`,
  );
}

function remove(flags: Flags, text = ""): void {
  const name = parseSecretName(text);
  removeSecret(stateDirOf(flags), name);
  if (flags.json) sayJson({ removed: name });
  else say(`The secret "${name}" is removed. A lane that has signed in with it stays signed in.`);
}
