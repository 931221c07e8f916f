import { LaneproofError } from "../errors/error.ts";
import type { Epoch } from "../lease/lease.ts";
import type { ActorIdentity } from "../policy/answers.ts";
import { type Person, type Role, ROLES } from "../policy/bundle.ts";

/** A lease, present or past, that a token belongs to. */
export interface TokenLease {
  readonly laneId: string;
  readonly epoch: Epoch;
  readonly tokenDigest: string;
  /** If the token is a pass, its holder. `tokenDigest` then matches no lease. */
  readonly passOf?: string;
}

/** Who makes an API call. A holder may be a past one: the lease rules tell it that it is stale. */
export type Caller =
  | { readonly role: "operator" | "stranger" }
  | ({ readonly role: "holder" } & TokenLease)
  | ({ readonly role: "actor" } & ActorIdentity)
  | { readonly role: "person"; readonly person: Person };

/** The groups that a call can be open to, as refusals and the OpenAPI document name them. */
export const CALLER_GROUPS = {
  anyone: "anybody",
  operator: "the operator",
  /** Also a past holder, and the actor that opened the lane. */
  "holder-or-operator": "this lane's holder, the operator",
  /** The token of any lease, present or past, or a pass. */
  "any-holder": "a lease's holder",
  actor: "a paired actor",
  opener: "the actor that opened this lane",
  admin: "an administrator",
  /** The operator, where there is no policy. */
  approver: "an approver",
  auditor: "an auditor",
} as const;
type CallerGroup = keyof typeof CALLER_GROUPS;

const CALLERS = {
  "host.facts": ["operator", "actor", ...ROLES],
  "host.list": ["operator", "actor", ...ROLES],
  "lane.open": ["operator", "actor"],
  "lane.list": ["operator", "approver", "admin", "auditor"],
  "lane.history": ["operator", "opener"],
  "lane.record": ["operator", "opener"],
  // An opener must not follow what a person does in its lane.
  "lane.record-so-far": ["operator"],
  "lane.timeline": ["operator"],
  "lane.list-ended": ["operator"],
  "lane.stop": ["operator"],
  "lane.renew": ["holder-or-operator"],
  "lane.handoff": ["operator"],
  "lane.release": ["holder-or-operator"],
  "lane.pass": ["operator", "opener"],
  "lane.keep": ["operator", "opener"],
  "lane.resume": ["operator", "opener"],
  "lane.clear": ["operator"],
  "lane.ready": ["holder-or-operator"],
  "lane.pages": ["operator"],
  "lane.activate": ["operator"],
  "lane.unsaved": ["operator"],
  "lane.takeover": ["operator"],
  "lane.admit": ["operator"],
  "lane.hand-back": ["operator"],
  "lane.dismiss": ["operator"],
  "slot.list": ["operator"],
  "slot.bind": ["operator"],
  "slot.remove": ["operator"],
  "slot.clear": ["operator"],
  "effect.list": ["holder-or-operator", "approver", "auditor"],
  "effect.list-open": ["operator", "approver", "admin", "auditor"],
  "effect.show": ["operator", "approver"],
  "effect.picture": ["operator", "approver"],
  "effect.approve": ["approver"],
  "effect.deny": ["approver"],
  "effect.reconcile": ["approver"],
  "effect.different": ["any-holder"],
  "grant.list": ["holder-or-operator", "approver", "auditor"],
  "grant.list-open": ["operator", "approver", "admin", "auditor"],
  "grant.grant": ["approver"],
  "grant.decline": ["approver"],
  "grant.list-in-force": ["operator", "approver", "admin", "auditor"],
  "grant.withdraw": ["approver"],
  "grant.preview": ["approver"],
  "grant.lift": ["approver"],
  "grant.preview-action": ["approver"],
  "grant.decide-action": ["approver"],
  "collections.list": ["operator"],
  "collections.purge": ["operator"],
  "console.link": ["operator", ...ROLES],
  "console.lanes": ["operator", ...ROLES],
  "tool.call": ["any-holder"],
  "policy.status": ["operator", "actor", ...ROLES],
  "policy.bundle": ["anyone"],
  "policy.found": ["operator"],
  "policy.history": ["admin", "auditor"],
  "policy.version": ["admin", "auditor"],
  "policy.drafts": ["admin", "auditor"],
  "policy.difference": ["admin", "auditor"],
  "policy.draft": ["admin"],
  "policy.approve": ["admin"],
  "policy.reject": ["admin"],
  "policy.publish": ["admin"],
  "policy.seen": ["admin"],
  "credential.rotate": ROLES,
  "person.invite": ["admin"],
  "person.join": ["anyone"],
  "actor.invite": ["admin", "operator"],
  "actor.code": ["admin"],
  "actor.rotate": ["admin"],
  "actor.revoke": ["admin"],
  "actor.pair": ["anyone"],
  "audit.list": ["admin", "auditor", "operator"],
} satisfies Record<string, readonly CallerGroup[]>;
export type CallName = keyof typeof CALLERS;

export function callersOf(call: CallName): readonly CallerGroup[] {
  return CALLERS[call];
}

/** What a call asks for, as far as access depends on it. */
export interface AccessRequest {
  /** Whether a new lane declares each of these. */
  readonly network?: boolean;
  readonly uploads?: boolean;
  readonly evidence?: boolean;
  /** The holder that the call acts for. */
  readonly holder?: string | undefined;
  /** Whether it carries the token of a host that follows this one's policy. */
  readonly follower?: boolean;
}

/** All that decides whether an API call may be made. */
export interface AccessSnapshot {
  readonly call: CallName;
  readonly caller: Caller;
  /** `no-host` is a command that works on the ledger of a stopped host. */
  readonly via: "loopback" | "tls" | "no-host";
  /** The policy's people. Undefined without a policy. */
  readonly people: readonly Person[] | undefined;
  /** The lane in the call's path. */
  readonly laneId?: string;
  /** The actor that opened that lane, or null if none did. Undefined until it is looked up. */
  readonly opener?: ActorIdentity | null;
  /** Whether the caller is a process of the host's operating-system user. Undefined until it is checked. */
  readonly ownUser?: boolean;
  /** Undefined before the body is read, so that a caller in the wrong group learns nothing from validation. */
  readonly request?: AccessRequest | undefined;
}

export interface Permissions {
  /** An actor's credential stands for its last lease on the lane, which the lease rules then judge like any. */
  readonly asLastLease: boolean;
  /** The values of an unsettled effect's fields. */
  readonly seesValues: boolean;
  /** An actor needs to know where else it can work, and not who works there. */
  readonly seesSlotHolders: boolean;
  /** The host reads an upload as its own user, and must not lend those rights to another. */
  readonly publicUploadsOnly: boolean;
}

export type Access =
  | { readonly kind: "refuse"; readonly refusal: LaneproofError }
  /** Do that, and ask again. */
  | { readonly kind: "find-opener" | "check-user" }
  | { readonly kind: "allow"; readonly permissions: Permissions };

/** Whether an API call may be made. Ask before its body is read, and again with `request` where a rule needs that. */
export function decideAccess(snapshot: AccessSnapshot): Access {
  const { call, caller, opener, ownUser, request } = snapshot;
  const groups = callersOf(call);
  let asLastLease = false;
  if (!groups.some((group) => isIn(group, snapshot))) {
    asLastLease = groups.includes("holder-or-operator");
    if (caller.role !== "actor" || !(asLastLease || groups.includes("opener"))) return wrongGroup(snapshot);
    if (opener === undefined) return { kind: "find-opener" };
    if (opener?.actor !== caller.actor || opener.generation !== caller.generation)
      return wrongGroup(snapshot);
  }
  const reason = request && whyDenied(snapshot, request);
  if (reason !== undefined) return refuse("SCOPE_DENIED", reason);

  const isActor = caller.role === "actor";
  const actorUploads = isActor && request?.uploads === true;
  // The bundle names origins, actors and people, which other users and the network must not learn.
  const needsOwnUser =
    call === "policy.bundle" &&
    request !== undefined &&
    !request.follower &&
    (caller.role === "stranger" || caller.role === "holder");
  if ((actorUploads || needsOwnUser) && ownUser === undefined) return { kind: "check-user" };
  if (needsOwnUser && !ownUser) {
    const fix = "with your credential, or follow this host with its --policy-key";
    return refuse("UNAUTHENTICATED", `Send "Authorization: Bearer TOKEN" ${fix}.`);
  }
  const seesValues = caller.role === "operator" || hasRole(caller, "approver");
  const publicUploadsOnly = actorUploads && !ownUser;
  return {
    kind: "allow",
    permissions: { asLastLease, seesValues, seesSlotHolders: !isActor, publicUploadsOnly },
  };
}

function isIn(group: CallerGroup, { caller, people, laneId }: AccessSnapshot): boolean {
  const isOperator = caller.role === "operator";
  switch (group) {
    case "anyone":
      return true;
    case "operator":
    case "actor":
      return caller.role === group;
    case "holder-or-operator":
      return isOperator || (caller.role === "holder" && caller.laneId === laneId);
    case "any-holder":
      // `whyDenied` refuses the operator, with a message that names the token to use.
      return isOperator || caller.role === "holder";
    case "opener":
      // That takes a look-up, which `decideAccess` asks for.
      return false;
    case "approver":
    case "admin":
    case "auditor":
      return hasRole(caller, group) || (group === "approver" && isOperator && people === undefined);
  }
}

function whyDenied(
  { call, caller, via, people }: AccessSnapshot,
  request: AccessRequest,
): string | undefined {
  if (caller.role === "operator") {
    if (call === "tool.call") return "A tool acts on the lane of its token. Send a lease's token.";
    if (call === "effect.different")
      return "Only a lane's holder states that. Send its lease's token, or reconcile the effect in doubt.";
    if (call === "audit.list" && people !== undefined)
      return "Under a policy, only an administrator or an auditor may do that. Use their credential.";
    if (call === "actor.invite" && people?.some(({ roles }) => roles.includes("admin")))
      return "This policy has administrators, so only they give pairing codes. Use an administrator's credential.";
  }
  if (caller.role !== "actor") return undefined;
  // A proxy of its own would see the lane's logins, and could be any address that the host reaches.
  if (request.network)
    return 'Only the operator chooses a lane\'s certificates and proxy. Leave "network" out.';
  if (request.uploads && via === "tls")
    return 'Upload folders are the host\'s own, so an actor on another machine cannot name any. Leave "uploads" out.';
  // The host would make that folder as its own user, which a paired actor may not be.
  if (request.evidence)
    return 'Only the operator chooses "evidence". Leave it out: releasing the lane gives you its record.';
  if (request.holder !== undefined && request.holder !== caller.actor)
    return `An actor does that for itself only, as "${caller.actor}".`;
  return undefined;
}

function wrongGroup({ call, caller, via, people }: AccessSnapshot): Access {
  if (caller.role === "stranger") {
    const fix = "with the token from serve.json or from your lease, or your current credential";
    return refuse("UNAUTHENTICATED", `Send "Authorization: Bearer TOKEN", ${fix}.`);
  }
  const groups = callersOf(call);
  if (caller.role === "holder" && groups.includes("holder-or-operator"))
    return refuse("SCOPE_DENIED", "That token is for another lane. Use this lane's own lease.");
  const names = groups.map((group) =>
    (group === "approver" && people === undefined) || (group === "holder-or-operator" && via === "no-host")
      ? CALLER_GROUPS.operator
      : CALLER_GROUPS[group],
  );
  return refuse(
    "SCOPE_DENIED",
    `Only ${[...new Set(names)].join(" or ")} may do that, and this is ${credentialOf(caller)}. Ask them, or use that credential.`,
  );
}

function credentialOf(caller: Caller): string {
  if (caller.role === "person")
    return `the credential of ${caller.person.name} (${caller.person.roles.join(", ")})`;
  if (caller.role === "actor") return `the credential of the actor ${caller.actor}`;
  return caller.role === "holder" ? "a lease's token" : "the operator's token";
}

function hasRole(caller: Caller, role: Role): boolean {
  return caller.role === "person" && caller.person.roles.includes(role);
}

function refuse(code: "SCOPE_DENIED" | "UNAUTHENTICATED", message: string): Access {
  return { kind: "refuse", refusal: new LaneproofError(code, message) };
}
