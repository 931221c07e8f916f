import { authorityOf } from "./authority.ts";
import { parsePolicy } from "./policy.ts";

export const format = "laneproof/policy/v1";

/** A policy with one grant, which is ada's. */
export const policyOf = (baseline, grant, more = {}) =>
  parsePolicy({ format, baseline, grants: [{ actor: "ada", ...grant }], ...more });

export const ada = (policy, more = {}, now = 0) => authorityOf(policy, { actor: "ada", ...more }, now);
