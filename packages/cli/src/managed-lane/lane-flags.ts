import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import {
  type Declaration,
  DeclarationSchema,
  LaneproofError,
  BUILT_IN_PRESET_NAMES,
  RuleSchema,
  parseDeclaration,
  parseJsonFile,
} from "@laneproof/core";
import { type Command, Option } from "commander";
import { Type } from "typebox";
import type { ActorAccess, HostWanted } from "../host/find-host.ts";
import { readCertificates } from "../input/certificates.ts";
import { addCredentialFlags, credentialIn } from "../input/credential.ts";
import { readJsonFile } from "../input/files.ts";
import { path, paths, texts, wholeNumber } from "../input/flags.ts";
import { readPresets } from "../input/preset-files.ts";
import { stateDirOf, stateOption } from "../input/state-dir.ts";
import { typedDenials, typedOrigins } from "../input/typed-origins.ts";

const DAY_MS = 86_400_000;
const IDLE_MS = 30_000;
/** A shorter lease could run out between two renewals. */
const LEAST_TTL_MS = 1000;

const ConfigSchema = Type.Object(Type.Partial(DeclarationSchema).properties, { additionalProperties: false });

/** Each flag that is not listed here has the name of the declaration's field that it sets. */
export interface LaneFlags extends Partial<Omit<Declaration, "seed" | "secrets">> {
  readonly seed?: string;
  readonly secret?: string[];
  readonly preset?: string[];
  readonly rule?: string[];
  readonly config?: string;
  readonly state?: string;
  readonly credential?: string;
  readonly url?: string;
  readonly ca?: string[];
  readonly headed?: boolean;
  readonly idleMs: number;
}

export interface LaneRequest {
  readonly declaration: Declaration;
  readonly host: HostWanted;
  /** Without one, the lane is the operator's. */
  readonly actor?: ActorAccess;
}

/** The flags of every command that opens a lane. */
export function addLaneFlags(command: Command): Command {
  return addCredentialFlags(command.optionsGroup("As a paired actor:"))
    .optionsGroup("The lane:")
    .option(
      "--allow <origin...>",
      "origins that it may visit and act on, like shop.example, localhost:3000, localhost:*, *.shop.example or, for an intranet, private:*.corp.example; separate them with , or ;",
    )
    .option("--resources <origin...>", "origins that it may only load from")
    .option(
      "--allow-public",
      "let it also visit and read any origin with a public address; effects still need --allow",
    )
    .option(
      "--allow-public-with-login",
      "the same, even with a slot, seed, secret or uploads, whose data it could carry anywhere",
    )
    .option(
      "--deny <origin...>",
      "origins that it may never reach; a bare name means every scheme and port, and the names below it",
    )
    .addOption(
      new Option(
        "--effects <mode>",
        "requests that may change something on a server (default: none)",
      ).choices(DeclarationSchema.properties.effects.enum),
    )
    .option(
      "--preset <name|file>",
      `rules for an application (${BUILT_IN_PRESET_NAMES.join(", ")}), or a file of them; add @URL if it is not at the root; repeat for more`,
      texts,
    )
    .option("--rule <json>", "one rule, ahead of those of --config and of presets; repeat for more", texts)
    .option("--approval-ms <n>", "how long a held request waits for an approver", wholeNumber(1, DAY_MS))
    .option("--claims <url...>", "URL prefixes where only this lane may cause effects")
    .option("--slot <name>", "a persistent slot (default: a fresh, anonymous context)")
    .option("--seed <slot>", "start a fresh context with a copy of a slot's logins")
    .option("--secret <name>", "a secret with which it may sign in; repeat for more", texts)
    .option("--wait-ms <n>", "how long to wait in line for a busy slot (default: 0)", wholeNumber(0, 240_000))
    .option("--account <name>", "the account that it is meant to use")
    .option("--downloads", "let pages download files")
    .option("--uploads <dir...>", "folders from which the browser may read files", paths)
    .option("--export-cookies", "let the client read cookie values")
    .option("--no-export-cookies", "keep cookie values from the client")
    .option("--ca <file>", "a PEM certificate that it trusts for upstream servers; repeat for more", paths)
    .option("--name <name>", "its name in lists and records")
    .option("--owner <name>", "who holds it (default: agent)")
    .option("--goal <text>", "what it is for, kept in its record")
    .option("--evidence <dir>", "the folder for its record (default: under the state folder)", path)
    .option(
      "--ttl-ms <n>",
      "the lease's life between renewals (default: 60000)",
      wholeNumber(LEAST_TTL_MS, DAY_MS),
    )
    .option(
      "--config <file>",
      "a declaration as JSON; flags add to its lists and replace its other fields",
      path,
    )
    .optionsGroup("The host:")
    .addOption(stateOption())
    .option("--headed", "it must show the browser's windows")
    .option(
      "--idle-ms <n>",
      "a host started here exits after this long without a lane",
      wholeNumber(100, DAY_MS),
      IDLE_MS,
    );
}

/** Checks all that can be checked without a host. `name` is the lane's, unless the user gives one. Folders and presets are found from `cwd`. */
export async function readLaneFlags(
  flags: LaneFlags,
  name: string,
  cwd = process.cwd(),
): Promise<LaneRequest> {
  const {
    config,
    state,
    ca = [],
    headed = false,
    idleMs,
    credential: _credential,
    url,
    preset = [],
    rule = [],
    seed,
    secret = [],
    ...fields
  } = flags;
  const filed = config === undefined ? {} : await readConfig(config);
  const typed = normalized(fields, cwd, (field) => `--${field}`);
  if (!saysWhere({ ...filed, ...typed })) {
    throw new LaneproofError(
      "INVALID",
      'Say where the lane may go: give --allow ORIGIN or --allow-public, or "allow" in a --config file.',
    );
  }
  const joined = (field: "allow" | "resources" | "deny" | "claims" | "uploads"): string[] => [
    ...new Set([...(filed[field] ?? []), ...(typed[field] ?? [])]),
  ];
  const lists = {
    allow: joined("allow"),
    resources: joined("resources"),
    claims: joined("claims"),
    uploads: joined("uploads"),
  };
  const rules = [
    ...rule.map((text) => parseJsonFile(RuleSchema, Buffer.from(text), "--rule")),
    ...(filed.rules ?? []),
  ];
  const presets = [...(filed.presets ?? []), ...(await readPresets(preset, cwd))];
  const secrets = [...new Set([...(filed.secrets ?? []), ...secret])];
  const declaration = {
    name,
    owner: "agent",
    ...filed,
    ...typed,
    ...lists,
    rules,
    ...((filed.deny ?? typed.deny) && { deny: joined("deny") }),
    ...(presets.length > 0 && { presets }),
    ...(secrets.length > 0 && { secrets }),
    ...(seed !== undefined && { seed: { slot: seed } }),
  };
  if (parseDeclaration(declaration).ttlMs < LEAST_TTL_MS) {
    throw new LaneproofError(
      "INVALID",
      `"ttlMs" is in milliseconds, and is too short to renew in time: give ${LEAST_TTL_MS} or more.`,
    );
  }
  for (const folder of lists.uploads) {
    if ((await stat(folder).catch(() => undefined))?.isDirectory() !== true)
      throw new LaneproofError(
        "INVALID",
        `${folder} is not a folder. For uploads, give a folder that exists.`,
      );
  }
  const token = await credentialIn(flags);
  const certificates = (await Promise.all(ca.map(readCertificates))).flat();
  return {
    declaration,
    host: { stateDir: stateDirOf({ state }), ca: certificates, headed, idleMs },
    actor: token === undefined ? undefined : { token, url },
  };
}

export function saysWhere({ allow, allowPublic, allowPublicWithLogin }: Partial<Declaration>): boolean {
  return allow !== undefined || allowPublic === true || allowPublicWithLogin === true;
}

export async function readConfig(file: string): Promise<Partial<Declaration>> {
  const declared = await readJsonFile(ConfigSchema, file, `--config ${file}`);
  const presets = declared.presets && { presets: await readPresets(declared.presets, dirname(file)) };
  return normalized({ ...declared, ...presets }, dirname(file), (field) => `"${field}" in ${file}`);
}

/** Origins are checked here, so that an error names their flag or file. The host takes only absolute paths. */
function normalized(
  fields: Partial<Declaration>,
  base: string,
  source: (field: string) => string,
): Partial<Declaration> {
  const { allow, resources, deny, uploads, evidence } = fields;
  return {
    ...fields,
    ...(allow && { allow: typedOrigins(source("allow"), allow) }),
    ...(resources && { resources: typedOrigins(source("resources"), resources) }),
    ...(deny && { deny: typedDenials(source("deny"), deny) }),
    ...(uploads && { uploads: uploads.map((folder) => resolve(base, folder)) }),
    ...(evidence !== undefined && { evidence: resolve(base, evidence) }),
  };
}
