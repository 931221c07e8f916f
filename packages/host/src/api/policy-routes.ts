import {
  type AuditEntry,
  CredentialDigestSchema,
  type DraftView,
  type Edition,
  EmptySchema,
  generationOf,
  LaneproofError,
  type PairingCode,
  parseShape,
  type Person,
  PersonSchema,
  type PolicyStatus,
  PrincipalNameSchema,
  ProposalSchema,
  type SignedPolicy,
} from "@laneproof/core";
import { readAudit } from "@laneproof/store";
import { Type } from "typebox";
import type { Governance } from "../policy/governance.ts";
import { BUNDLE_PATH, followerTokenOf } from "../policy/source.ts";
import { digestOf } from "../runtime/token.ts";
import { nameOf } from "./caller.ts";
import type { ApiCall, Route } from "./route.ts";

const MOST_ENTRIES = 200;
const closed = { additionalProperties: false };
export const FoundingSchema = Type.Object({ people: Type.Array(PersonSchema, { maxItems: 100 }) }, closed);
export const OwnCredentialSchema = Type.Object({ digest: CredentialDigestSchema }, closed);
export const PairSchema = Type.Object({ code: Type.String({ maxLength: 100 }) }, closed);

const PEOPLE = ["admin", "approver", "auditor"] as const;
const READERS = ["admin", "auditor"] as const;

type Answer = (call: ApiCall, governance: Governance) => Promise<object> | object;

function route<Name extends string>(
  method: Route["method"],
  path: string,
  name: Name,
  who: Route["who"],
  answer: Answer,
): Route<Name> {
  return { method, path, name, who, answer: (call) => answer(call, call.services.governance) };
}

export const POLICY_ROUTES = [
  route("GET", "/v1/policy", "policy.status", ["operator", "actor", ...PEOPLE], status),
  route("GET", BUNDLE_PATH, "policy.bundle", "anyone", bundle),
  route("POST", "/v1/policy/found", "policy.found", "operator", ({ body, trace }, { administration }) =>
    administration.found(parseShape(FoundingSchema, body, "The body").people, trace),
  ),
  route("GET", "/v1/policy/versions", "policy.history", READERS, async ({ query }, { history }) => ({
    versions: await history.versions(query.from === undefined ? undefined : versionIn(query.from)),
  })),
  route("GET", "/v1/policy/versions/:id", "policy.version", READERS, ({ id }, governance) =>
    id === "current" ? policyOf(governance).edition : governance.history.edition(versionIn(id)),
  ),
  route("GET", "/v1/policy/drafts", "policy.drafts", READERS, async (_call, { history }) => ({
    drafts: await history.drafts(),
  })),
  route("GET", "/v1/policy/drafts/:id", "policy.difference", READERS, async ({ id }, { history }) =>
    history.view(await history.draft(id)),
  ),
  { ...route("POST", "/v1/policy/drafts", "policy.draft", "admin", draft), status: 201 },
  route("POST", "/v1/policy/drafts/:id/approve", "policy.approve", "admin", reviewing("approve")),
  route("POST", "/v1/policy/drafts/:id/reject", "policy.reject", "admin", reviewing("reject")),
  route("POST", "/v1/policy/drafts/:id/publish", "policy.publish", "admin", publish),
  route("POST", "/v1/policy/credential", "credential.rotate", PEOPLE, rotateOwn),
  { ...route("POST", "/v1/actors/:id/invite", "actor.invite", ["admin", "operator"], invite), status: 201 },
  route("POST", "/v1/actors/:id/rotate", "actor.rotate", "admin", ending("rotate")),
  route("POST", "/v1/actors/:id/revoke", "actor.revoke", "admin", ending("revoke")),
  { ...route("POST", "/v1/pairings", "actor.pair", "anyone", pair), status: 201 },
  route("GET", "/v1/audit", "audit.list", READERS, audit),
] as const satisfies readonly Route[];

function status({ caller }: ApiCall, { device, inForce, follower }: Governance): PolicyStatus {
  const { current, enrolment } = inForce;
  const name =
    caller.role === "actor" ? caller.actor : caller.role === "person" ? caller.person.name : undefined;
  return {
    device: device.id,
    keyCustody: device.custody,
    caller: { kind: caller.role, name, roles: caller.role === "person" ? caller.person.roles : undefined },
    policy:
      current === undefined || enrolment === undefined
        ? null
        : {
            version: current.edition.version,
            source: enrolment.source?.replace(/^(https?:.*?)\?.*/s, "$1") ?? null,
            administeredOn: enrolment.source === null ? enrolment.device : null,
            publicKey: enrolment.publicKey,
            expiresAt: current.written.expiresAt ?? null,
            expired: inForce.now() >= current.baseline.expiresAt,
            problem: follower?.problem ?? null,
          },
  };
}

/** It names origins, actors and people, which are no business of another user's or of the network's. */
async function bundle(call: ApiCall, governance: Governance): Promise<object> {
  const key = governance.inForce.enrolment?.publicKey;
  const follows =
    key !== undefined && digestOf(call.authorization) === digestOf(`Bearer ${followerTokenOf(key)}`);
  const known = call.caller.role !== "stranger" && call.caller.role !== "holder";
  if (follows || known || (await call.fromOwnUser()))
    return JSON.parse(policyOf(governance).bundle) as object;
  throw new LaneproofError(
    "UNAUTHENTICATED",
    'Send "Authorization: Bearer TOKEN" with your credential, or follow this host with its --policy-key.',
  );
}

async function draft(call: ApiCall, { administration, history }: Governance): Promise<DraftView> {
  const proposal = parseShape(ProposalSchema, call.body, "The draft");
  return history.view(await administration.draft(personOf(call), proposal, call.trace));
}

function reviewing(decision: "approve" | "reject"): Answer {
  return async (call, { administration, history }) => {
    parseShape(EmptySchema, call.body, "The body");
    return history.view(await administration.review(personOf(call), call.id, decision, call.trace));
  };
}

async function publish(call: ApiCall, { administration, history }: Governance): Promise<DraftView> {
  parseShape(EmptySchema, call.body, "The body");
  return history.view(await administration.publish(personOf(call), call.id, call.trace));
}

/** The caller makes the credential and sends its digest, so a lost answer cannot lock anybody out. */
async function rotateOwn(call: ApiCall, { administration }: Governance): Promise<Pick<Edition, "version">> {
  const { digest } = parseShape(OwnCredentialSchema, call.body, "The body");
  return { version: (await administration.rotateOwn(personOf(call), digest, call.trace)).version };
}

function invite(call: ApiCall, governance: Governance): Promise<PairingCode> {
  const { people } = policyOf(governance).edition;
  if (call.caller.role === "operator" && people.some(({ roles }) => roles.includes("admin"))) {
    throw new LaneproofError(
      "SCOPE_DENIED",
      "This policy has administrators, so only they give pairing codes. Use an administrator's credential.",
    );
  }
  return governance.pairings.invite(actorIn(call), nameOf(call.caller), call.trace);
}

function ending(how: "rotate" | "revoke"): Answer {
  return async (call, { administration }) => {
    const edition = await administration[how](personOf(call), actorIn(call), call.trace);
    return { version: edition.version, actor: call.id, generation: generationOf(edition, call.id) };
  };
}

function pair({ body, trace }: ApiCall, { pairings }: Governance): Promise<object> {
  return pairings.pair(parseShape(PairSchema, body, "The body").code, trace);
}

/** The latest entries, oldest first. The whole chain is checked on the way. */
async function audit({ services }: ApiCall, { device }: Governance): Promise<{ entries: AuditEntry[] }> {
  const entries: AuditEntry[] = [];
  for await (const { entry } of readAudit(services.stateDir, device))
    if (entries.push(entry) > MOST_ENTRIES) entries.shift();
  return { entries };
}

function policyOf({ inForce }: Governance): SignedPolicy {
  if (inForce.current) return inForce.current;
  throw new LaneproofError(
    "UNAVAILABLE",
    'This host has no policy. Set one up with "laneproof admin init", or with "serve --policy".',
  );
}

function personOf({ caller }: ApiCall): Person {
  if (caller.role === "person") return caller.person;
  throw new LaneproofError("SCOPE_DENIED", "That needs a person's own credential.");
}

function actorIn({ id, body }: ApiCall): string {
  parseShape(EmptySchema, body, "The body");
  return parseShape(PrincipalNameSchema, id, "The actor's name");
}

function versionIn(text: unknown): number {
  if (typeof text === "string" && /^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new LaneproofError("INVALID", "A version is a whole number from 1 up.");
}
