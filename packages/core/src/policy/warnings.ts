import { formatOriginPattern } from "../request/origin.ts";
import { isSlotName } from "../schemas/slot-name.ts";
import { reachesSome } from "./authority.ts";
import type { Layer, PolicyTerms } from "./policy.ts";

/** What a valid policy says to no effect, most likely by mistake. */
export function warningsOf({ baseline, grants }: PolicyTerms, now: number): string[] {
  return [
    ...(now >= baseline.expiresAt
      ? ['The policy has expired, so no host will take it. Move "expiresAt".']
      : []),
    ...(baseline.allow.length === 0 && !baseline.allowPublic
      ? ['The baseline has nothing in "allow", so no lane can visit anything.']
      : []),
    ...[...new Set([baseline, ...grants.values()].flatMap(({ slots }) => slots))]
      .filter((slot) => slot !== "*" && !isSlotName(slot))
      .map((slot) => `No slot can be called ${JSON.stringify(slot)}. List each by itself, in small letters.`),
    ...[...grants].flatMap(([actor, grant]) => [
      ...(now >= grant.expiresAt ? [`The grant of ${actor} has expired.`] : []),
      ...beyond(baseline, grant).map(
        (what) => `The grant of ${actor} lists ${what} and the baseline does not, so it is not allowed.`,
      ),
    ]),
  ];
}

function beyond(baseline: Layer, grant: Layer): string[] {
  const unlisted = (field: "slots" | "secrets"): string[] =>
    baseline[field].includes("*")
      ? []
      : grant[field].filter((one) => one !== "*" && !baseline[field].includes(one));
  return [
    ...grant.allow.filter((one) => !reachesSome(baseline, "allow", one)).map(formatOriginPattern),
    ...grant.resources.filter((one) => !reachesSome(baseline, "resources", one)).map(formatOriginPattern),
    ...(["allowPublic", "allowPublicWithLogin"] as const)
      .filter((one) => grant[one] && !baseline[one])
      .map((one) => `"${one}"`),
    ...grant.features.filter((one) => !baseline.features.includes(one)).map((one) => `the feature "${one}"`),
    ...grant.scopes.filter((one) => !baseline.scopes.includes(one)).map((one) => `the scope "${one}"`),
    ...unlisted("slots").map((one) => `the slot ${one}`),
    ...unlisted("secrets").map((one) => `the secret ${one}`),
  ];
}
