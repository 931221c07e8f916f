import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import {
  type Declaration,
  DeclarationSchema,
  LaneproofError,
  RuleSchema,
  parseDeclaration,
  parseJsonFile,
} from "@laneproof/core";
import { Type } from "typebox";
import type { ActorAccess, HostWanted } from "../host/find-host.ts";
import { splitCertificateFlags } from "../input/certificate-flags.ts";
import { readCertificateFlags } from "../input/certificates.ts";
import { credentialIn } from "../input/credential.ts";
import { readJsonFile } from "../input/files.ts";
import { readPresets } from "../input/preset-files.ts";
import { stateDirOf } from "../input/state-dir.ts";
import { typedDenials, typedOrigins } from "../input/typed-origins.ts";
import { type LaneFlags, LEAST_TTL_MS } from "./lane-flags.ts";

const ConfigSchema = Type.Object(Type.Partial(DeclarationSchema).properties, { additionalProperties: false });

export interface LaneRequest {
  readonly declaration: Declaration;
  readonly host: HostWanted;
  /** Without one, the lane is the operator's. */
  readonly actor?: ActorAccess;
}

/** Checks all that can be checked without a host. `name` is the lane's, unless the user gives one. Folders and presets are found from `cwd`. */
export async function readLaneFlags(
  flags: LaneFlags,
  name: string,
  cwd = process.cwd(),
): Promise<LaneRequest> {
  const [certificateFlags, others] = splitCertificateFlags(flags);
  const {
    config,
    state,
    headed = false,
    idleMs,
    credential: _credential,
    url,
    preset = [],
    rule = [],
    seed,
    secret = [],
    ...fields
  } = others;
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
  const certificates = await readCertificateFlags(certificateFlags, { cwd, uploads: lists.uploads });
  return {
    declaration,
    host: { stateDir: stateDirOf({ state }), ...certificates, headed, idleMs },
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
