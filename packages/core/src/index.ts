export * from "./account.ts";
export * from "./binding.ts";
export * from "./declaration.ts";
export { type Claim, parseClaims } from "./effects/claims.ts";
export * from "./admission.ts";
export * from "./effects/cause.ts";
export * from "./effects/description.ts";
export * from "./effects/effect.ts";
export * from "./effects/fix.ts";
export * from "./effects/ledger.ts";
export type * from "./effects/ledger-commands.ts";
export * from "./effects/look-up.ts";
export * from "./effects/preset.ts";
export { afterChange } from "./effects/refusals.ts";
export {
  formatRule,
  matchRules,
  parseRules,
  type Rule,
  RuleSchema,
  type WrittenRule,
} from "./effects/rule.ts";
export { canBeReconciled } from "./effects/transitions.ts";
export { looksRandom } from "./request/vocabulary.ts";
export { generalised, selectorTest, selectorValue } from "./request/action.ts";
export type { Field as RequestField } from "./request/fields.ts";
export { exceededBound } from "./json-bounds.ts";
export { holdsToken, withoutTokens } from "./request/path-tokens.ts";
export { type HeldRequest, HeldRequestSchema, maskRequest } from "./request/masking.ts";
export type { Message } from "./request/message.ts";
export {
  type Body,
  boundaryOf,
  headerOf,
  type LargeBody,
  type Outgoing,
  READ_BODY_BYTES,
  type RequestHeaders,
} from "./request/outgoing.ts";
export * from "./request/parse.ts";
export * from "./request/shown-fields.ts";
export * from "./egress.ts";
export * from "./envelope.ts";
export * from "./error.ts";
export * from "./history/check.ts";
export * from "./history/history.ts";
export * from "./host-facts.ts";
export * from "./duplicate-keys.ts";
export * from "./json-file.ts";
export * from "./lease.ts";
export * from "./origin.ts";
export * from "./visiting.ts";
export * from "./rate.ts";
export * from "./readiness.ts";
export * from "./policy/index.ts";
export * from "./shape.ts";
export * from "./slot-name.ts";
export * from "./span.ts";
export * from "./calls.ts";
export * from "./lane-record.ts";
export * from "./collections/answers.ts";
export * from "./collections/collection.ts";
export * from "./collections/inspection.ts";
export * from "./collections/plans.ts";
export * from "./collections/screen.ts";
export * from "./collections/changes.ts";
export * from "./presentation.ts";
export * from "./tool-result.ts";
export { type LearnedPreset, learnPreset } from "./learn/learn.ts";
export {
  passesAsRead,
  type Recording,
  type Observation,
  type Testimony,
  type TypedText,
} from "./learn/recording.ts";
