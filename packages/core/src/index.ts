export * from "./api/calls.ts";
export * from "./api/console.ts";
export * from "./api/duplicate-keys.ts";
export * from "./api/grants.ts";
export * from "./api/host-facts.ts";
export { exceededBound } from "./api/json-bounds.ts";
export * from "./api/news-items.ts";
export * from "./api/news-queue.ts";
export * from "./api/page-state.ts";
export * from "./api/news.ts";
export * from "./api/page-text.ts";
export * from "./api/policy-answers.ts";
export * from "./api/secrets.ts";
export * from "./api/tool-result.ts";
export * from "./collections/answers.ts";
export * from "./collections/changes.ts";
export * from "./collections/collection.ts";
export * from "./collections/inspection.ts";
export * from "./collections/plans.ts";
export * from "./collections/screen.ts";
export * from "./decisions/admission.ts";
export * from "./decisions/api-access.ts";
export * from "./decisions/browsers.ts";
export * from "./decisions/cookie-export.ts";
export * from "./decisions/action-grants.ts";
export * from "./decisions/grants.ts";
export * from "./decisions/grants-in-force.ts";
export * from "./decisions/handoff.ts";
export * from "./decisions/keeping.ts";
export * from "./decisions/import-plan.ts";
export * from "./decisions/certificates.ts";
export * from "./decisions/private-addresses.ts";
export * from "./decisions/takeover.ts";
export * from "./decisions/visitable.ts";
export { hostOf, isInRange, isLocalhostName, isLoopbackHost, portOf } from "./egress/addresses.ts";
export { isPublicAddress, mayBePublic } from "./egress/addresses.ts";
export { type Denial, denialOf, denialOfAll } from "./egress/denials.ts";
export * from "./egress/egress.ts";
export * from "./egress/fix.ts";
export * from "./egress/rate-limit.ts";
export * from "./errors/error.ts";
export * from "./formats/envelope.ts";
export * from "./formats/json-file.ts";
export * from "./formats/shape.ts";
export { decodeText } from "./formats/text.ts";
export * from "./history/check.ts";
export * from "./history/history.ts";
export * from "./lane/account.ts";
export * from "./lane/binding.ts";
export * from "./lane/declaration.ts";
export { privateDataOf } from "./lane/open-web.ts";
export * from "./lane/origin-list.ts";
export * from "./lane/readiness.ts";
export * from "./lane/seed.ts";
export * from "./lane/storage-state.ts";
export { type LearnedPreset, learnPreset } from "./learn/learn.ts";
export {
  passesAsRead,
  type Recording,
  type Observation,
  type WitnessResult,
  type TypedText,
} from "./learn/recording.ts";
export * from "./lease/lease.ts";
export * from "./ledger/cause.ts";
export * from "./ledger/description.ts";
export * from "./ledger/effect.ts";
export type * from "./ledger/ledger-commands.ts";
export * from "./ledger/ledger.ts";
export * from "./ledger/look-up.ts";
export { afterChange, noSuchEffect, ownApproval, undecidable } from "./ledger/refusals.ts";
export * from "./ledger/title.ts";
export { canBeReconciled } from "./ledger/transitions.ts";
export * from "./policy/amendment.ts";
export type * from "./policy/answers.ts";
export * from "./policy/authority.ts";
export * from "./policy/bundle.ts";
export * from "./policy/difference.ts";
export * from "./policy/draft.ts";
export * from "./policy/draft-problems.ts";
export * from "./policy/draft-status.ts";
export * from "./policy/explain.ts";
export * from "./policy/filters.ts";
export * from "./policy/invitation.ts";
export * from "./policy/people.ts";
export * from "./policy/policy.ts";
export * from "./policy/shadowing.ts";
export * from "./policy/warnings.ts";
export * from "./request/held-request.ts";
export type { Message } from "./request/message.ts";
export * from "./request/origin.ts";
export {
  type Body,
  boundaryOf,
  headerOf,
  type LargeBody,
  type Outgoing,
  READ_BODY_BYTES,
} from "./request/outgoing.ts";
export * from "./request/parse.ts";
export { holdsToken, withoutTokens } from "./request/path-tokens.ts";
export * from "./request/shown-fields.ts";
export { looksRandom } from "./request/vocabulary.ts";
export { BUILT_IN_PRESET_NAMES } from "./rules/built-in-presets.ts";
export * from "./rules/preset.ts";
export { matchRules, type Rule } from "./rules/rule.ts";
export * from "./schemas/declaration.ts";
export * from "./schemas/effect.ts";
export * from "./schemas/grant.ts";
export * from "./schemas/lane-record.ts";
export * from "./schemas/preset.ts";
export * from "./schemas/readiness.ts";
export { RuleSchema, type WrittenRule } from "./schemas/rule.ts";
export * from "./schemas/slot-name.ts";
export * from "./schemas/span.ts";
export * from "./secrets/echo.ts";
export { filledBody } from "./secrets/placed-fields.ts";
export * from "./secrets/secret.ts";
export * from "./secrets/sign-in.ts";
export * from "./secrets/tries.ts";
export * from "./timeline/ended-lanes.ts";
export * from "./timeline/entries.ts";
export * from "./timeline/query.ts";
export * from "./timeline/timeline.ts";
