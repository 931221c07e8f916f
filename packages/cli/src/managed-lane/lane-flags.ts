import { BUILT_IN_PRESET_NAMES, type Declaration, DeclarationSchema } from "@laneproof/core";
import { type Command, Option } from "commander";
import { addCertificateFlags, type CertificateFlags } from "../input/certificate-flags.ts";
import { addCredentialFlags } from "../input/credential-flags.ts";
import { path, paths, texts, wholeNumber } from "../input/flags.ts";
import { stateOption } from "../input/state-dir.ts";

const DAY_MS = 86_400_000;
const IDLE_MS = 30_000;
/** A shorter lease could run out between two renewals. */
export const LEAST_TTL_MS = 1000;

/** Each flag that is not listed here has the name of the declaration's field that it sets. */
export interface LaneFlags extends CertificateFlags, Partial<Omit<Declaration, "seed" | "secrets">> {
  readonly seed?: string;
  readonly secret?: string[];
  readonly preset?: string[];
  readonly rule?: string[];
  readonly config?: string;
  readonly state?: string;
  readonly credential?: string;
  readonly url?: string;
  readonly headed?: boolean;
  readonly idleMs: number;
}

/** The flags of every command that opens a lane. */
export function addLaneFlags(command: Command): Command {
  addCredentialFlags(command.optionsGroup("As a paired actor:"))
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
    );
  return addCertificateFlags(command)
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
