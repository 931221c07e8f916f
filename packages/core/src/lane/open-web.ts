import { LaneproofError } from "../errors/error.ts";
import type { Declaration } from "../schemas/declaration.ts";

/** What a declaration, or a layer of a policy, says of the origins that it does not list. */
export interface OpenWeb {
  readonly allowPublic: boolean;
  readonly allowPublicWithLogin: boolean;
}

/** `allowPublicWithLogin` implies `allowPublic`. */
export function parseOpenWeb({
  allowPublic,
  allowPublicWithLogin = false,
}: Pick<Declaration, keyof OpenWeb>): OpenWeb {
  if (allowPublicWithLogin && allowPublic === false)
    throw new LaneproofError(
      "INVALID",
      '"allowPublicWithLogin" is true, and "allowPublic" is false. Remove one.',
    );
  return { allowPublic: allowPublic ?? allowPublicWithLogin, allowPublicWithLogin };
}

/** What a lane has that must not be carried to any site, as a message names it. A URL is enough to carry it. */
export function privateDataOf({
  slot,
  seed,
  secrets = [],
  uploads = [],
}: Partial<Record<"slot" | "seed", unknown> & Record<"secrets" | "uploads", readonly string[]>>):
  string | undefined {
  if (slot !== undefined) return "a slot's login";
  if (seed !== undefined) return "a seed's login";
  if (secrets.length > 0) return "a login by secret";
  return uploads.length > 0 ? "folders for uploads" : undefined;
}

/** Throws if a lane could go nowhere, or could carry a login's data anywhere without having asked for that by name. */
export function requireSafeReach(
  declared: Declaration,
  { allowPublic, allowPublicWithLogin }: OpenWeb,
): void {
  if (declared.allow === undefined && !allowPublic) {
    throw new LaneproofError(
      "INVALID",
      'The lane\'s declaration is not valid: "allow" is missing, so add it (origins that the lane may visit and act on), or set "allowPublic".',
    );
  }
  const data = privateDataOf(declared);
  if (!allowPublic || allowPublicWithLogin || data === undefined) return;
  throw new LaneproofError(
    "INVALID",
    `--allow-public ("allowPublic") is refused together with ${data}, because the agent could carry that data to any site. Use two lanes, or accept that with --allow-public-with-login ("allowPublicWithLogin").`,
  );
}
