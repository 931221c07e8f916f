import { existsSync } from "node:fs";
import {
  amend,
  authorityOf,
  differenceOf,
  explain,
  FullAppointmentSchema,
  LaneproofError,
  type LaneTerms,
  messageOf,
  openBundle,
  type Outgoing,
  parseDeclaration,
  type PolicyTerms,
  privateDataOf,
  readPolicyFile,
  refusalToSucceed,
  type SignedPolicy,
  signPolicy,
  warningsOf,
} from "@laneproof/core";
import { readSigningKey } from "@laneproof/reports";
import { CONFIG_FILE, readPublicKeyOf, shadowedRules } from "@laneproof/verify";
import { signatureCheckOf, signerOf, writePrivateFile } from "@laneproof/store";
import { type Command, Option } from "commander";
import { readGiven } from "../input/files.ts";
import { path, paths, texts } from "../input/flags.ts";
import { readConfig } from "../managed-lane/lane-request.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson, sayTable, warn } from "../terminal/print.ts";
import { checkPolicy } from "./check.ts";
import { addPeopleFlags, type PeopleFlags, peopleIn } from "./people.ts";
import { sayDifference } from "./printing.ts";

const RULING_WORDS = {
  read: "Allowed, as a read.",
  allow: "Allowed, as an effect.",
  approve: "Held for an approver.",
  deny: "Denied.",
};

interface SignFlags extends PeopleFlags {
  readonly key: string;
  readonly out: string;
  readonly oldKey?: string;
  readonly rotate?: string[];
  readonly json?: boolean;
}

interface ExplainFlags {
  readonly method: string;
  readonly as: Outgoing["purpose"];
  readonly actor?: string;
  readonly slot?: string;
  readonly device?: string;
  readonly config?: string;
  readonly body?: string;
  readonly json?: boolean;
}

/** The commands that work on a policy file, and need no host. */
export function defineFileCommands(command: Command): void {
  const onFile = (name: string, summary: string): Command =>
    command
      .command(name)
      .description(summary)
      .argument("<file>", "a policy, as JSON", path)
      .option("--json", "print the result as JSON");
  onFile("check", "check a policy and its expectations with no browser; exits 1 for a mistake")
    .argument(
      "[expectations...]",
      `files of expectations; without any, those that ${CONFIG_FILE} gives it`,
      paths,
    )
    .option(
      "--rules <file>",
      `the gate's rules, whose waivers count; without it, those of ${CONFIG_FILE}`,
      path,
    )
    .action(checkPolicy);
  onFile("explain", "say which rule allows or denies a request; exits 1 if it is denied")
    .argument("<url>", "the request's URL")
    .option("--method <method>", "its method", "GET")
    .addOption(
      new Option("--as <purpose>", "what it is for")
        .choices(["navigation", "frame", "resource", "websocket"])
        .default("resource"),
    )
    .option("--body <text>", "its body: JSON, or a form like action=delete&id=7")
    .option("--actor <name>", "whose grant applies (default: the baseline alone)")
    .option("--slot <name>", "the lane's slot")
    .option("--device <id>", "the host's device")
    .option("--config <file>", "the lane's declaration (default: the most that any lane gets)", path)
    .action(explainRequest);
  addPeopleFlags(onFile("sign", 'sign a policy file alone, for "serve --policy"'))
    .requiredOption("--key <file>", 'the private key, from "laneproof keygen"', path)
    .requiredOption("--out <file>", "the bundle; if it exists, the next version replaces it", path)
    .option("--old-key <file>", "the public key of the existing bundle, when changing keys", path)
    .option("--rotate <actor>", "end an actor's credentials", texts)
    .action(sign);
}

export async function readPolicy(file: string): Promise<PolicyTerms> {
  const what = `The policy ${file}`;
  return readPolicyFile(await readGiven(file, what), what);
}

async function explainRequest(file: string, address: string, flags: ExplainFlags): Promise<void> {
  if (!/^(http|ws)s?:\/\//i.test(address) || !URL.canParse(address))
    throw new LaneproofError("INVALID", "Give the request's whole URL, like https://shop.example/cart.");
  if (!/^[A-Za-z-]+$/.test(flags.method))
    throw new LaneproofError("INVALID", "Give --method a method, like POST.");
  const url = new URL(address);
  const request: Outgoing = {
    method: flags.method.toUpperCase(),
    url,
    purpose: url.protocol.startsWith("ws") ? "websocket" : flags.as,
    headers:
      flags.body === undefined
        ? {}
        : {
            "content-type": /^\s*[{[]/.test(flags.body)
              ? "application/json"
              : "application/x-www-form-urlencoded",
          },
  };
  const declared = flags.config === undefined ? undefined : await readDeclaration(flags.config);
  const slot = flags.slot ?? declared?.slot ?? declared?.seed?.slot;
  const hasPrivateData = privateDataOf({ ...declared, slot }) !== undefined;
  const subject = { ...flags, slot, secrets: declared?.secrets, hasPrivateData };
  const authority = authorityOf(await readPolicy(file), subject, Date.now());
  const body = flags.body === undefined ? undefined : Buffer.from(flags.body);
  const explanation = explain(authority, declared, request, body);
  process.exitCode = explanation.ruling === "deny" ? EXIT.fails : EXIT.holds;
  if (flags.json) return sayJson(explanation);
  say(RULING_WORDS[explanation.ruling]);
  sayTable(explanation.layers.map(({ layer, ruling, because }) => [`  ${layer}`, ruling, because]));
  if (authority.kind === "barred") say(`  ${explanation.message}`);
}

async function readDeclaration(file: string): Promise<LaneTerms> {
  return parseDeclaration({ name: "lane", owner: "agent", ...(await readConfig(file)) });
}

async function sign(file: string, flags: SignFlags): Promise<void> {
  const { written } = await readPolicy(file);
  const { privateKey } = await readSigningKey(flags.key);
  const before = await lastBundle(flags, privateKey);
  const amendment = { change: { kind: "signing" as const }, policy: written, rotate: flags.rotate };
  const edition = amend(
    before?.edition,
    { ...amendment, ...peopleIn(flags, FullAppointmentSchema) },
    Date.now(),
  );
  const signed = signPolicy(edition, signerOf(privateKey));
  const refusal = refusalToSucceed(before, signed, Date.now());
  if (refusal) throw refusal;
  await writePrivateFile(flags.out, signed.bundle).catch((cause: unknown) => {
    const message = `Cannot write ${flags.out} (${messageOf(cause)}). Give --out another path.`;
    throw new LaneproofError("INVALID", message, { cause });
  });

  const difference = differenceOf(before?.edition, edition);
  const unapproved = edition.people.some(({ roles }) => roles.includes("approver"))
    ? []
    : ["Nobody is an approver, so nobody can approve or reconcile an effect. Add one with --appoint."];
  const shadowed = shadowedRules(written).map(({ finding }) => finding);
  const warnings = [...shadowed, ...warningsOf(signed, Date.now()), ...unapproved];
  if (flags.json) return sayJson({ version: edition.version, bundle: flags.out, difference, warnings });
  say(`Signed version ${edition.version} as ${flags.out}.`);
  sayDifference(difference);
  warnings.forEach(warn);
}

/** Versions, people and generations carry over from it. Any other file there is left alone. */
async function lastBundle(
  { out, oldKey }: SignFlags,
  privateKey: Parameters<typeof signerOf>[0],
): Promise<SignedPolicy | undefined> {
  if (!existsSync(out)) return undefined;
  const key = oldKey === undefined ? privateKey : await readPublicKeyOf("--old-key", oldKey);
  const bytes = await readGiven(out, `--out ${out}`);
  try {
    return openBundle(bytes, signatureCheckOf(key));
  } catch (cause) {
    const message = `${out} exists, and is not a bundle of this key. Give --out another path, or give --old-key.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}
