import type { GrantPreview } from "@laneproof/core";

export { grantHeadline, matchedBy } from "@laneproof/core/browser";

/** What a grant changes, whether or not it has been made. */
export type Change = NonNullable<GrantPreview["change"]>;
