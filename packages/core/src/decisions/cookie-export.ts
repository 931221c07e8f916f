import type { LaneTerms } from "../lane/declaration.ts";
import { type PolicyAuthority, refusalOfFeature } from "../policy/authority.ts";

export interface CookieExportSnapshot {
  readonly authority: PolicyAuthority;
  readonly terms: Pick<LaneTerms, "exportCookies" | "exportCookiesDeclared">;
  /** Whether a person has ever had the lane, which may then hold their login. */
  readonly takenOver: boolean;
}

/** Whether a CDP client may read cookie values. After a takeover, only if the lane was declared with `exportCookies: true`. */
export function mayExportCookies({ authority, terms, takenOver }: CookieExportSnapshot): boolean {
  if (refusalOfFeature(authority, "exportCookies")) return false;
  return takenOver ? terms.exportCookiesDeclared : terms.exportCookies;
}
