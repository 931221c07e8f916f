import {
  describeLeftOut,
  LaneproofError,
  MOST_STORAGE_STATE_BYTES,
  parseSlotName,
  readStorageState,
  type SlotStatus,
} from "@laneproof/core";
import { bindSlot, forgetProviders, importLogins, listSlots, removeSlot, signIn } from "@laneproof/host";
import type { Command } from "commander";
import { runningHost } from "../host/find-host.ts";
import { addCertificateFlags, type CertificateFlags } from "../input/certificate-flags.ts";
import { readCertificateFlags } from "../input/certificates.ts";
import { readGiven } from "../input/files.ts";
import { stateDirOf, type StateFlags, stateOption } from "../input/state-dir.ts";
import { typedOrigins } from "../input/typed-origins.ts";
import { say, sayJson, sayTable, warn } from "../terminal/print.ts";

interface Flags extends StateFlags, CertificateFlags {
  account?: string;
  allow?: string[];
  resources?: string[];
  checkUrl?: string;
  checkShows?: string;
}

type Action = (stateDir: string, flags: Flags, ...args: string[]) => Promise<void>;

export function define(slots: Command): void {
  const common = (command: Command): Command =>
    command.addOption(stateOption()).option("--json", "print one JSON document");
  const add = (usage: string, summary: string, action: Action): Command => {
    const command = common(slots.command(usage, { isDefault: action === list })).description(summary);
    return command.action(() => {
      const flags = command.optsWithGlobals<Flags>();
      return action(stateDirOf(flags), flags, ...command.args);
    });
  };
  common(slots);
  add("list", "list the slots, with their bindings and holders", list);
  add("bind <name>", "make a slot, or replace its binding; its logins stay", bind)
    .alias("create")
    .requiredOption("--allow <origin...>", "the origins that its lanes may visit and act on")
    .option("--resources <origin...>", "the origins that its lanes may only load from")
    .option("--account <name>", "the account that it is for")
    .option("--check-url <url>", "an address that says who is signed in; it is asked before every effect")
    .option("--check-shows <text>", "what that address must show (default: the account)");
  const signingIn = add("login <name> <url>", "open a window in which a person signs in", login)
    .option("--account <name>", "the account of a slot that this makes")
    .option(
      "--allow <origin...>",
      "further origins, such as an identity provider; the slot remembers them, for people only",
    );
  addCertificateFlags(signingIn, "--ca <file...>");
  add(
    "import <name> <file>",
    "add the cookies and localStorage of a Playwright storageState file, for the slot's origins",
    importFile,
  );
  add("forget <name> [origin...]", "forget the slot's identity providers, or only those named", forget);
  add("clear <name>", "lift the block that a wrong account put on the slot's lanes", clear);
  add("remove <name>", "remove a slot with its logins and downloads", remove);
}

async function list(stateDir: string, { json }: Flags): Promise<void> {
  const slots = await listSlots(stateDir);
  if (json) return sayJson({ slots });
  if (slots.length === 0) return say('There are no slots. "laneproof slots login NAME URL" makes one.');
  sayTable([
    ["slot", "state", "holder", "account", "check", "origins", "identity providers"],
    ...slots.map(row),
  ]);
  for (const { problem } of slots) if (problem !== undefined) warn(problem);
}

function row({ name, state, owner, binding, identityProviders = [] }: SlotStatus): string[] {
  const check = binding?.check ? "yes" : "no";
  return [
    name,
    state,
    owner?.holder ?? "-",
    binding?.account ?? "-",
    check,
    binding?.origins.join(" ") ?? "-",
    identityProviders.join(" ") || "-",
  ];
}

async function bind(stateDir: string, flags: Flags, name = ""): Promise<void> {
  const { account, checkUrl: url, checkShows } = flags;
  const shows = checkShows ?? account;
  if (url === undefined ? checkShows !== undefined : shows === undefined)
    throw new LaneproofError(
      "INVALID",
      "An account check needs --check-url, and --account or --check-shows.",
    );
  const slot = await bindSlot(stateDir, name, {
    account,
    origins: typedOrigins("--allow", flags.allow ?? []),
    resources: typedOrigins("--resources", flags.resources ?? []),
    check: url === undefined ? undefined : { url, shows },
  });
  if (flags.json) sayJson(slot);
  else say(`The slot "${slot.name}" is bound. Sign in with "laneproof slots login ${slot.name} URL".`);
}

async function login(stateDir: string, flags: Flags, name = "", url = ""): Promise<void> {
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupted.abort());
  await signIn({
    stateDir,
    slot: name,
    url,
    account: flags.account,
    allow: typedOrigins("--allow", flags.allow ?? []),
    certificates: await readCertificateFlags(flags),
    signal: interrupted.signal,
    onOpen: (providers) => {
      if (providers.length > 0)
        warn(
          `The slot remembers ${providers.join(", ")} for signing in. "laneproof slots forget ${name}" undoes that.`,
        );
      warn("Sign in, then close the window or press Ctrl-C.");
    },
    onRefused: (origin, why) => warn(`${origin} was refused. ${why}`),
    onFailed: (origin, { error, message }) => warn(`could not load ${origin} (${error}). ${message}`),
  });
  const slot = parseSlotName(name);
  if (flags.json) sayJson({ closed: slot });
  else say(`The window is closed. The slot "${slot}" keeps whatever logins were made in it.`);
}

async function importFile(stateDir: string, { json }: Flags, name = "", file = ""): Promise<void> {
  const slot = parseSlotName(name);
  const what = `The file ${file}`;
  const state = readStorageState(await readGiven(file, what, MOST_STORAGE_STATE_BYTES), what);
  const { imported, leftOut } = await importLogins(stateDir, slot, state);
  if (json) return sayJson({ slot, imported, leftOut });
  say(
    `Imported into the slot "${slot}": cookies ${imported.cookies}, localStorage items ${imported.localStorage}.`,
  );
  for (const one of leftOut) say(`Left out: ${describeLeftOut(one)}.`);
  say("The file still holds these logins. Delete it if nothing else needs it.");
}

async function forget(stateDir: string, { json }: Flags, name = "", ...origins: string[]): Promise<void> {
  const forgotten = await forgetProviders(stateDir, name, typedOrigins("The origin", origins));
  const slot = parseSlotName(name);
  if (json) sayJson({ slot, forgotten });
  else if (forgotten.length === 0) say(`The slot "${slot}" remembers no identity provider.`);
  else say(`The slot "${slot}" has forgotten ${forgotten.join(", ")}.`);
}

async function clear(stateDir: string, { json }: Flags, name = ""): Promise<void> {
  const slot = parseSlotName(name);
  if (!(await listSlots(stateDir)).some((one) => one.name === slot))
    throw new LaneproofError("UNAVAILABLE", `There is no slot "${slot}". "laneproof slots" lists them.`);
  const host = await runningHost(stateDir);
  const { cleared } = host ? await host.client.clearSlot(slot) : { cleared: [] };
  if (json) sayJson({ cleared });
  else if (cleared.length === 0) say(`No lane of the slot "${slot}" is blocked.`);
  else say(`Cleared ${cleared.join(", ")}. The account is checked again before the next effect.`);
}

async function remove(stateDir: string, { json }: Flags, name = ""): Promise<void> {
  await removeSlot(stateDir, name);
  const slot = parseSlotName(name);
  if (json) sayJson({ removed: slot });
  else say(`The slot "${slot}" is removed, with its logins and downloads.`);
}
