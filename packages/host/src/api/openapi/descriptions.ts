import { type TObject, type TSchema, Type } from "typebox";
import type { ROUTES } from "../server.ts";
import { TOOLS } from "../tool-table.ts";
import { SCHEMAS as S } from "./components.ts";

/** What the document says of a call, beyond its row in the route table. */
export interface Description {
  readonly summary: string;
  readonly note?: string;
  readonly query?: Readonly<Record<string, TSchema>>;
  /** The schema that the route parses its body with. None if it reads no body. */
  readonly body?: TObject;
  /** None if the answer has no schema. */
  readonly answer?: TSchema;
}

/** What `:id` stands for, by the segment before it. */
export const PATH_PARAMETERS: Readonly<
  Record<string, { name: string; description: string; schema: TSchema }>
> = {
  lanes: { name: "id", description: "The lane's id.", schema: Type.String() },
  effects: { name: "id", description: "The effect's id.", schema: Type.String() },
  drafts: { name: "id", description: "The draft's id.", schema: Type.String() },
  slots: { name: "name", description: "The slot's name.", schema: Type.String() },
  actors: { name: "name", description: "The actor's name.", schema: S.PrincipalName },
  tools: { name: "name", description: "The tool's name.", schema: Type.Enum(TOOLS.map(({ name }) => name)) },
  versions: { name: "version", description: 'A number from 1 up, or "current".', schema: Type.String() },
};

/** A route without an entry here does not compile. */
export const DESCRIPTIONS: Readonly<Record<(typeof ROUTES)[number]["name"], Description>> = {
  "host.facts": { summary: "Show what the host was started with", answer: S.HostFacts },
  "host.list": { summary: "List the hosts that share this store" },

  "lane.open": {
    summary: "Open a lane",
    note: "An actor's name comes from its credential, so an actor may leave `owner` out.",
    body: S.Opening,
    answer: S.OpenedLane,
  },
  "lane.list": { summary: "List the open lanes", answer: S.LaneList },
  "lane.history": {
    summary: "Show a lane's state and history",
    query: { after: Type.Integer({ minimum: 0, default: 0, description: "How many events to leave out." }) },
    answer: S.LaneHistory,
  },
  "lane.record": { summary: "Get the record of a lane that has ended", answer: S.LaneRecord },
  "lane.renew": { summary: "Renew a lease", body: S.Renew, answer: S.Renewed },
  "lane.handoff": { summary: "Hand a lane to another holder", body: S.Handoff, answer: S.HandedOff },
  "lane.release": { summary: "End a lane and get its record", body: S.Release, answer: S.LaneRecord },
  "lane.pass": {
    summary: "Get a CDP URL that is good whenever one holder has the lane",
    body: S.Pass,
    answer: S.IssuedPass,
  },
  "lane.keep": {
    summary: "Tie a lane to the life of the calling process",
    note: "It answers when the lane ends. While it is open, the holder's expired lease waits to be resumed. If its connection closes, the lane ends, unless somebody else has control.",
    body: S.Keep,
    answer: S.Empty,
  },
  "lane.resume": {
    summary: "Give a kept lane whose lease has expired back to its holder, under a new epoch",
    body: S.Renew,
    answer: S.LaneStatus,
  },
  "lane.clear": { summary: "Lift the block that a wrong account put on a lane" },
  "lane.ready": { summary: "Wait for a page to reach a state", body: S.Ready, answer: S.Readiness },

  "slot.list": { summary: "List the slots", answer: S.SlotList },
  "slot.bind": { summary: "Bind a slot to an account and origins", body: S.Binding, answer: S.SlotStatus },
  "slot.remove": { summary: "Remove a slot with its logins and downloads", answer: S.Empty },
  "slot.clear": { summary: "Lift the block on a slot's lane, and on those seeded from it" },

  "effect.list": { summary: "List a lane's effects, also after its end", answer: S.EffectList },
  "effect.list-open": { summary: "List the effects that still block others", answer: S.EffectList },
  "effect.show": { summary: "Show an effect, with its request while it is held", answer: S.EffectDetail },
  "effect.approve": { summary: "Let a held request leave", body: S.Empty, answer: S.Effect },
  "effect.deny": { summary: "Refuse a held request", body: S.Empty, answer: S.Effect },
  "effect.different": {
    summary: "State that a refused repeat is a different change",
    note: "The id is the refused effect's. The lane's next request of that action then passes, unless it has the content of the one in doubt.",
    body: S.Empty,
    answer: S.Empty,
  },
  "effect.reconcile": { summary: "Say whether an effect was applied", body: S.Reconcile, answer: S.Effect },

  "collections.list": { summary: "List the collections' owners and sizes", answer: S.CollectionList },
  "collections.purge": {
    summary: "Delete collections",
    note: "Without `id` or `all`, it deletes only those that no actor can reach.",
    body: S.Purge,
    answer: S.Purged,
  },

  "console.link": { summary: "Get a link that signs in to the console", body: S.Empty },
  "console.lanes": { summary: "List the open lanes as the console shows them", answer: S.OverviewList },
  "lane.pages": { summary: "List a lane's pages", answer: S.LanePages },
  "lane.activate": { summary: "Bring a page to the front", body: S.Activate, answer: S.LanePages },
  "lane.takeover": { summary: "Take a lane over for a person", body: S.Takeover },
  "lane.admit": { summary: "Admit more origins during a takeover", body: S.Admit, answer: S.LaneOverview },
  "lane.hand-back": { summary: "Hand a lane back after a takeover", body: S.HandBack },
  "lane.dismiss": { summary: "Dismiss a lane's request for a person", body: S.Empty, answer: S.LaneOverview },

  "tool.call": {
    summary: "Call a tool on the lane of the token",
    note: "Each tool's own path gives its arguments.",
    body: Type.Object({}),
    answer: S.ToolResult,
  },

  "policy.status": { summary: "Show the policy in force, and who the caller is" },
  "policy.bundle": {
    summary: "Get the signed policy, with a credential, as a follower, or as the host's own user",
    answer: S.Bundle,
  },
  "policy.found": { summary: "Found the policy's administration, once", body: S.Founding },
  "policy.history": {
    summary: "List up to 50 of the policy's versions, newest first",
    query: { from: Type.Integer({ minimum: 1, description: "The newest version to list." }) },
  },
  "policy.version": { summary: "Get one version of the policy", answer: S.Edition },
  "policy.drafts": { summary: "List the drafts" },
  "policy.difference": { summary: "Show a draft and what it changes" },
  "policy.draft": { summary: "Propose a draft", body: S.Proposal },
  "policy.approve": { summary: "Approve a draft", body: S.Empty },
  "policy.reject": { summary: "Reject a draft", body: S.Empty },
  "policy.publish": { summary: "Publish an approved draft", body: S.Empty },
  "credential.rotate": { summary: "Replace the caller's own credential", body: S.OwnCredential },
  "actor.invite": {
    summary: "Get a pairing code for an actor",
    note: "The operator may only while the policy has no administrator.",
    body: S.Empty,
  },
  "actor.rotate": { summary: "End an actor's credential, so that it must pair again", body: S.Empty },
  "actor.revoke": { summary: "Take an actor's grant away", body: S.Empty },
  "actor.pair": { summary: "Exchange a pairing code for an actor's credential", body: S.Pair },
  "audit.list": { summary: "List the latest entries of the audit log" },
};
