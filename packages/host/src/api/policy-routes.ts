import {
  BundleSchema,
  DRAFT_STATUSES,
  type DraftView,
  EditionSchema,
  EmptySchema,
  FoundingSchema,
  generationOf,
  LaneproofError,
  OwnCredentialSchema,
  PairingCodeSchema,
  PairingSchema,
  PairSchema,
  parseShape,
  type Person,
  type PolicyStatus,
  PolicyStatusSchema,
  PrincipalNameSchema,
  problemsOfProposal,
  ProposalSchema,
  RejectionSchema,
  type SignedPolicy,
} from "@laneproof/core";
import { type Static, type TSchema, Type } from "typebox";
import type { Governance } from "../policy/governance.ts";
import { BUNDLE_PATH, followerTokenOf } from "../policy/source.ts";
import { digestOf } from "../runtime/token.ts";
import * as answers from "./answers.ts";
import { callerAs, nameOf } from "./caller.ts";
import { LIMIT, ListQuery } from "./list-query.ts";
import { type ApiCall, type Route, route } from "./route.ts";

const AUDIT_PAGE = 200;
const MOST_VERSION = 2 ** 31 - 1;

const DRAFT_ID = { id: Type.String({ description: "The draft's id." }) };
const ACTOR_NAME = { name: { ...PrincipalNameSchema, description: "The actor's name." } };
const VERSION = { version: Type.String({ description: 'A number from 1 up, or "current".' }) };
const CODE_ID = { id: Type.String({ description: "The id that came with the code." }) };

const text = (description: string): TSchema => Type.String({ description });
const PREVIOUS = { description: 'The "next" of the page before.' };
const VERSION_QUERY = {
  before: Type.Integer(PREVIOUS),
  limit: LIMIT,
  from: Type.Integer({ minimum: 1, description: "The newest version to list." }),
  person: text("Its author, reviewer or publisher."),
  q: text("Words that must all be in its note or its difference."),
};
const DRAFT_QUERY = {
  before: Type.String(PREVIOUS),
  limit: LIMIT,
  state: Type.Enum(DRAFT_STATUSES, { description: "Its status." }),
  author: Type.String(),
};
const AUDIT_QUERY = {
  before: Type.Integer(PREVIOUS),
  limit: LIMIT,
  kind: text('How its kind starts, like "policy.".'),
  by: text('Like "person:alice", or only "alice".'),
  q: text("Words that must all be in it, such as a lane's id."),
  since: text("A day or a time, in ISO 8601."),
  until: text("A day or a time, which is included."),
};

export const POLICY_ROUTES = [
  route("policy.status", "GET /v1/policy", "Show the policy in force, and who the caller is")
    .schema({ answer: PolicyStatusSchema })
    .handle(status),
  route("policy.bundle", `GET ${BUNDLE_PATH}`, "Get the signed policy")
    .schema({
      description: "It takes a credential, a follower, or the host's own user.",
      answer: BundleSchema,
    })
    .handle(async ({ services: { governance }, authorization, authorize }) => {
      const key = governance.inForce.enrolment?.publicKey;
      const follower =
        key !== undefined && digestOf(authorization) === digestOf(`Bearer ${followerTokenOf(key)}`);
      await authorize({ follower });
      return JSON.parse(requirePolicy(governance).bundle) as Static<typeof BundleSchema>;
    }),
  route("policy.found", "POST /v1/policy/found", "Found the policy's administration, once")
    .schema({ body: FoundingSchema, answer: answers.FoundedSchema })
    .handle(({ services, body, trace }) => services.governance.administration.found(body.people, trace)),
  route("policy.history", "GET /v1/policy/versions", "List the policy's versions, newest first")
    .schema({ query: VERSION_QUERY, answer: answers.VersionListSchema })
    .handle(({ services, query: given }) => {
      const query = new ListQuery(given, VERSION_QUERY);
      const before =
        query.number("before", MOST_VERSION) ??
        (given.from === undefined ? undefined : versionIn(given.from) + 1);
      return services.governance.history.page({
        before,
        limit: query.limit,
        person: query.text("person"),
        q: query.text("q"),
      });
    }),
  route("policy.version", "GET /v1/policy/versions/:version", "Get one version of the policy")
    .schema({ params: VERSION, answer: EditionSchema })
    .handle(({ services: { governance }, id }) =>
      id === "current" ? requirePolicy(governance).edition : governance.history.edition(versionIn(id)),
    ),
  route("policy.drafts", "GET /v1/policy/drafts", "List the drafts")
    .schema({
      description:
        "Newest first. Whatever the limit, the first page begins with all that wait, and the caller's unseen ones.",
      query: DRAFT_QUERY,
      answer: answers.DraftListSchema,
    })
    .handle((call) => {
      const query = new ListQuery(call.query, DRAFT_QUERY);
      return call.services.governance.drafts.page(personOf(call).name, {
        before: query.text("before"),
        limit: query.limit,
        state: query.oneOf("state", DRAFT_STATUSES),
        author: query.text("author"),
      });
    }),
  route("policy.difference", "GET /v1/policy/drafts/:id", "Show a draft and what it changes")
    .schema({ params: DRAFT_ID, answer: answers.DraftSchema })
    .handle((call) => viewOf(call, call)),
  route("policy.draft", "POST /v1/policy/drafts", "Propose a draft")
    .schema({ uncheckedBody: ProposalSchema, status: 201, answer: answers.DraftSchema })
    .handle(async (call) => {
      const { administration } = call.services.governance;
      try {
        const proposal = parseShape(ProposalSchema, call.body, "The draft");
        return await viewOf(call, await administration.draft(personOf(call), proposal, call.trace));
      } catch (cause) {
        if (!(cause instanceof LaneproofError) || cause.code !== "INVALID") throw cause;
        const { edition } = requirePolicy(call.services.governance);
        const problems = problemsOfProposal(edition, call.body, personOf(call).name, Date.now());
        throw new LaneproofError("INVALID", cause.message, { cause, details: { problems } });
      }
    }),
  draftRoute("approve", "Approve a draft", EmptySchema, (call, { administration }) =>
    administration.review(personOf(call), call.id, "approve", call.trace),
  ),
  draftRoute("reject", "Reject or withdraw a draft", RejectionSchema, (call, { administration }) =>
    administration.review(personOf(call), call.id, "reject", call.trace, call.body.reason),
  ),
  draftRoute("publish", "Publish an approved draft", EmptySchema, (call, { administration }) =>
    administration.publish(personOf(call), call.id, call.trace),
  ),
  draftRoute("seen", "Mark the outcome of the caller's own draft as seen", EmptySchema, (call, { drafts }) =>
    drafts.markSeen(call.id, personOf(call).name),
  ),
  // The caller makes the credential and sends its digest, so a lost answer cannot lock anybody out.
  route("credential.rotate", "POST /v1/policy/credential", "Replace the caller's own credential")
    .schema({ body: OwnCredentialSchema, answer: answers.NewVersionSchema })
    .handle(async (call) => {
      const { administration } = call.services.governance;
      const { version } = await administration.rotateOwn(personOf(call), call.body.digest, call.trace);
      return { version };
    }),
  route("actor.invite", "POST /v1/actors/:name/invite", "Get a pairing code for an actor")
    .schema({
      description: "The operator may only while the policy has no administrator.",
      params: ACTOR_NAME,
      uncheckedBody: EmptySchema,
      status: 201,
      answer: PairingCodeSchema,
    })
    .handle(async ({ services: { governance }, id, body, caller, trace, authorize }) => {
      requirePolicy(governance);
      await authorize({});
      parseShape(EmptySchema, body, "The body");
      return governance.pairings.invite(parseActorName(id), nameOf(caller), trace);
    }),
  actorRoute("rotate", "End an actor's credential, so that it must pair again"),
  actorRoute("revoke", "Take an actor's grant away"),
  route("actor.pair", "POST /v1/pairings", "Exchange a pairing code for an actor's credential")
    .schema({ body: PairSchema, status: 201, answer: PairingSchema })
    .handle(({ services, body, trace }) => services.governance.pairings.pair(body.code, trace)),
  route("actor.code", "GET /v1/pairings/:id", "Tell whether a pairing code is still valid")
    .schema({ params: CODE_ID, answer: answers.CodeStatusSchema })
    .handle(async ({ services, id }) => ({ state: await services.governance.pairings.stateOf(id) })),
  route("audit.list", "GET /v1/audit", "List the latest entries of the audit log")
    .schema({
      description:
        "Oldest first within a page. Each call checks the whole chain. The operator may only without a policy.",
      query: AUDIT_QUERY,
      answer: answers.AuditListSchema,
    })
    .handle(async ({ services, query: given, authorize, abandoned }) => {
      await authorize({});
      const query = new ListQuery(given, AUDIT_QUERY);
      const asked = {
        before: query.number("before", Number.MAX_SAFE_INTEGER),
        limit: query.limit ?? AUDIT_PAGE,
        kind: query.text("kind"),
        by: query.text("by"),
        q: query.text("q"),
        since: query.moment("since", "first"),
        until: query.moment("until", "last"),
      };
      return services.governance.audit.search(asked, abandoned);
    }),
];

function draftRoute<Body extends TSchema>(
  step: "approve" | "reject" | "publish" | "seen",
  summary: string,
  body: Body,
  take: (call: ApiCall<Static<Body>>, governance: Governance) => Promise<unknown>,
): Route {
  return route(`policy.${step}`, `POST /v1/policy/drafts/:id/${step}`, summary)
    .schema({ params: DRAFT_ID, body, answer: answers.DraftSchema })
    .handle(async (call) => {
      await take(call, call.services.governance);
      return viewOf(call, call);
    });
}

function viewOf(call: ApiCall, { id }: { id: string }): Promise<DraftView> {
  return call.services.governance.drafts.view(id, personOf(call).name);
}

function actorRoute(step: "rotate" | "revoke", summary: string): Route {
  return route(`actor.${step}`, `POST /v1/actors/:name/${step}`, summary)
    .schema({ params: ACTOR_NAME, body: EmptySchema, answer: answers.ActorChangedSchema })
    .handle(async (call) => {
      const actor = parseActorName(call.id);
      const edition = await call.services.governance.administration[step](personOf(call), actor, call.trace);
      return { version: edition.version, actor, generation: generationOf(edition, actor) };
    });
}

async function status({ caller, services }: ApiCall): Promise<PolicyStatus> {
  const { device, inForce, follower, drafts } = services.governance;
  const { current, enrolment } = inForce;
  const name =
    caller.role === "actor" ? caller.actor : caller.role === "person" ? caller.person.name : undefined;
  const administers = caller.role === "person" && caller.person.roles.includes("admin");
  return {
    drafts: administers ? await drafts.countsFor(caller.person.name) : undefined,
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

function requirePolicy({ inForce }: Governance): SignedPolicy {
  if (inForce.current) return inForce.current;
  throw new LaneproofError(
    "UNAVAILABLE",
    'This host has no policy. Set one up with "laneproof admin init", or with "serve --policy".',
  );
}

function personOf({ caller }: ApiCall): Person {
  return callerAs("person", caller).person;
}

function parseActorName(text: string): string {
  return parseShape(PrincipalNameSchema, text, "The actor's name");
}

function versionIn(text: unknown): number {
  if (typeof text === "string" && /^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new LaneproofError("INVALID", "A version is a whole number from 1 up.");
}
