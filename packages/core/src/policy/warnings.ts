import { formatOriginPattern, overlaps } from "../request/origin.ts";
import type { Layer, PolicyTerms } from "./policy.ts";

/** What a valid policy says to no effect, most likely by mistake. */
export function warningsOf({ baseline, grants }: PolicyTerms, now: number): string[] {
  return [
    ...(now >= baseline.expiresAt
      ? ['The policy has expired, so no host will take it. Move "expiresAt".']
      : []),
    ...(baseline.allow.length === 0
      ? ['The baseline has nothing in "allow", so no lane can visit anything.']
      : []),
    ...[...grants].flatMap(([actor, grant]) => [
      ...(now >= grant.expiresAt ? [`The grant of ${actor} has expired.`] : []),
      ...beyond(baseline, grant).map(
        (what) => `The grant of ${actor} lists ${what} and the baseline does not, so it is not allowed.`,
      ),
    ]),
  ];
}

function beyond(baseline: Layer, grant: Layer): string[] {
  const loadable = [...baseline.allow, ...baseline.resources];
  const slots = baseline.slots.includes("*") ? [] : grant.slots.filter((slot) => slot !== "*");
  return [
    ...grant.allow.filter((one) => !overlaps(baseline.allow, one)).map(formatOriginPattern),
    ...grant.resources.filter((one) => !overlaps(loadable, one)).map(formatOriginPattern),
    ...grant.features.filter((one) => !baseline.features.includes(one)).map((one) => `the feature "${one}"`),
    ...grant.scopes.filter((one) => !baseline.scopes.includes(one)).map((one) => `the scope "${one}"`),
    ...slots.filter((one) => !baseline.slots.includes(one)).map((one) => `the slot ${one}`),
  ];
}
