import * as core from "@laneproof/core";
import type { TSchema } from "typebox";
import * as answers from "../answers.ts";
import { FoundingSchema, OwnCredentialSchema, PairSchema } from "../policy-routes.ts";

/** The schemas that the document names. A generated client takes its types' names from here. */
export const SCHEMAS = {
  Activate: core.ActivateSchema,
  Admit: core.AdmitSchema,
  Binding: core.BindingSchema,
  Bundle: core.BundleSchema,
  CollectionList: answers.CollectionListSchema,
  CollectionSummary: core.CollectionSummarySchema,
  Declaration: core.DeclarationSchema,
  Edition: core.EditionSchema,
  Effect: core.EffectSchema,
  EffectDetail: answers.EffectDetailSchema,
  EffectList: answers.EffectListSchema,
  EffectState: core.EffectStateSchema,
  Empty: core.EmptySchema,
  Founding: FoundingSchema,
  HandBack: core.HandBackSchema,
  HandedOff: answers.HandedOffSchema,
  Handoff: core.HandoffSchema,
  Health: answers.HealthSchema,
  HeldRequest: core.HeldRequestSchema,
  HostFacts: core.HostFactsSchema,
  IssuedPass: core.IssuedPassSchema,
  Keep: core.KeepSchema,
  LaneEvent: core.LaneEventSchema,
  LaneHistory: core.LaneHistorySchema,
  LaneList: answers.LaneListSchema,
  LaneOverview: core.LaneOverviewSchema,
  LanePages: core.LanePagesSchema,
  LaneRecord: core.LaneRecordSchema,
  LaneStatus: core.LaneStatusSchema,
  Lease: core.LeaseSchema,
  Name: core.NameSchema,
  OpenedLane: core.OpenedLaneSchema,
  Opening: core.OpeningSchema,
  OverviewList: answers.OverviewListSchema,
  OwnCredential: OwnCredentialSchema,
  Pair: PairSchema,
  Pass: core.PassSchema,
  Person: core.PersonSchema,
  Policy: core.PolicySchema,
  PrincipalName: core.PrincipalNameSchema,
  Problem: answers.ProblemSchema,
  Proposal: core.ProposalSchema,
  Purge: core.PurgeSchema,
  Purged: answers.PurgedSchema,
  Readiness: core.ReadinessSchema,
  Ready: core.ReadySchema,
  Reconcile: core.ReconcileSchema,
  Release: core.ReleaseSchema,
  Renew: core.RenewSchema,
  Renewed: answers.RenewedSchema,
  Rule: core.RuleSchema,
  SlotList: answers.SlotListSchema,
  SlotStatus: core.SlotStatusSchema,
  Takeover: core.TakeoverSchema,
  ToolResult: core.ToolResultSchema,
} satisfies Record<string, TSchema>;

// By text, because `Type.Optional` makes a copy.
const NAME_OF_TEXT = new Map(Object.entries(SCHEMAS).map(([name, schema]) => [JSON.stringify(schema), name]));

/** The schema, with a reference in place of each named one. `own` is the name that is being defined. */
export function withReferences(schema: TSchema, own?: string): unknown {
  const text = JSON.stringify(schema, (_key, part: unknown) => {
    const name = NAME_OF_TEXT.get(JSON.stringify(part));
    return name === undefined || name === own ? part : { $ref: `#/components/schemas/${name}` };
  });
  return JSON.parse(text);
}

export function componentSchemas(): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(SCHEMAS).map(([name, schema]) => [name, withReferences(schema, name)]),
  );
}
