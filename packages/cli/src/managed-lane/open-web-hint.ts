import { type Declaration, mayBePublic, patternOfOrigin, privateDataOf, type Refusal } from "@laneproof/core";

const MANY_ORIGINS = 3;

/** Names `--allow-public` to a lane that was refused many sites. A lane with a login or uploads is never steered to it. */
export function openWebHint(refusals: readonly Refusal[], declared: Declaration): string | undefined {
  if (declared.allowPublic || declared.allowPublicWithLogin || privateDataOf(declared)) return undefined;
  const hosts = refusals
    .filter(({ code, needs }) => code === "ORIGIN_DENIED" && (needs === "allow" || needs === "resources"))
    .flatMap(({ subject }) => patternOfOrigin(subject)?.host ?? []);
  if (new Set(hosts.filter(mayBePublic)).size < MANY_ORIGINS) return undefined;
  return "For research on the open web, --allow-public lets a lane read any public site, and change none outside --allow.";
}
