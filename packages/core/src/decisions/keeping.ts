import { LaneproofError } from "../errors/error.ts";
import type { Leftover } from "./handoff.ts";

/** Why a hand-back would load the pages afresh, though "keep" was asked. A page that is `silent` may hold anything. */
export type ReloadReason = Leftover | "silent";

const WORDS: Readonly<Record<ReloadReason, string>> = {
  password: "a password or a one-time code is still in a field",
  "lost-documents": "a page or frame shows an origin that only you were admitted to",
  "lost-resources": "a page has loaded something from an origin that only you were admitted to",
  silent: "a page is loading or does not answer",
};

/** Refuses a hand-back that would reload the pages for a reason which the person has not accepted. */
export function refusalToReload(
  found: readonly ReloadReason[],
  accepted: readonly ReloadReason[],
): LaneproofError | undefined {
  const reasons = found.filter((reason) => !accepted.includes(reason));
  if (reasons.length === 0) return undefined;
  const why = reasons.map((reason) => WORDS[reason]).join(", and ");
  return new LaneproofError(
    "INVALID",
    `The pages cannot be kept as they are: ${why}. The lane was not handed back. Change that, or load them afresh.`,
    { details: { reloadReasons: reasons } },
  );
}
