import {
  type AuditEntry,
  BundleSchema,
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
  type SignedPolicy,
} from "@laneproof/core";
import { readAudit } from "@laneproof/store";
import { type Static, Type } from "typebox";
import type { Governance } from "../policy/governance.ts";
import { BUNDLE_PATH, followerTokenOf } from "../policy/source.ts";
import { digestOf } from "../runtime/token.ts";
import * as answers from "./answers.ts";
import { callerAs, nameOf } from "./caller.ts";
import { type ApiCall, type Route, route } from "./route.ts";

const MOST_ENTRIES = 200;

const DRAFT_ID = { id: Type.String({ description: "The draft's id." }) };
const ACTOR_NAME = { name: { ...PrincipalNameSchema, description: "The actor's name." } };
const VERSION = { version: Type.String({ description: 'A number from 1 up, or "current".' }) };
const FROM = { from: Type.Integer({ minimum: 1, description: "The newest version to list." }) };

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
  route("policy.history", "GET /v1/policy/versions", "List up to 50 of the policy's versions, newest first")
    .schema({ query: FROM, answer: answers.VersionListSchema })
    .handle(async ({ services: { governance }, query: { from } }) => ({
      versions: await governance.history.versions(from === undefined ? undefined : versionIn(from)),
    })),
  route("policy.version", "GET /v1/policy/versions/:version", "Get one version of the policy")
    .schema({ params: VERSION, answer: EditionSchema })
    .handle(({ services: { governance }, id }) =>
      id === "current" ? requirePolicy(governance).edition : governance.history.edition(versionIn(id)),
    ),
  route("policy.drafts", "GET /v1/policy/drafts", "List the drafts")
    .schema({ answer: answers.DraftListSchema })
    .handle(async ({ services }) => ({ drafts: await services.governance.history.drafts() })),
  route("policy.difference", "GET /v1/policy/drafts/:id", "Show a draft and what it changes")
    .schema({ params: DRAFT_ID, answer: answers.DraftSchema })
    .handle(async ({ services: { governance }, id }) =>
      governance.history.view(await governance.history.draft(id)),
    ),
  route("policy.draft", "POST /v1/policy/drafts", "Propose a draft")
    .schema({ uncheckedBody: ProposalSchema, status: 201, answer: answers.DraftSchema })
    .handle(async (call) => {
      const { administration, history } = call.services.governance;
      try {
        const proposal = parseShape(ProposalSchema, call.body, "The draft");
        return await history.view(await administration.draft(personOf(call), proposal, call.trace));
      } catch (cause) {
        if (!(cause instanceof LaneproofError) || cause.code !== "INVALID") throw cause;
        const { edition } = requirePolicy(call.services.governance);
        const problems = problemsOfProposal(edition, call.body, personOf(call).name, Date.now());
        throw new LaneproofError("INVALID", cause.message, { cause, details: { problems } });
      }
    }),
  draftRoute("approve", "Approve a draft"),
  draftRoute("reject", "Reject a draft"),
  draftRoute("publish", "Publish an approved draft"),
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
  route("audit.list", "GET /v1/audit", "List the latest entries of the audit log")
    .schema({ description: "Oldest first. It verifies the whole chain.", answer: answers.AuditListSchema })
    .handle(async ({ services }) => {
      const entries: AuditEntry[] = [];
      for await (const { entry } of readAudit(services.stateDir, services.governance.device))
        if (entries.push(entry) > MOST_ENTRIES) entries.shift();
      return { entries };
    }),
];

function draftRoute(step: "approve" | "reject" | "publish", summary: string): Route {
  return route(`policy.${step}`, `POST /v1/policy/drafts/:id/${step}`, summary)
    .schema({ params: DRAFT_ID, body: EmptySchema, answer: answers.DraftSchema })
    .handle(async (call) => {
      const { administration, history } = call.services.governance;
      const draft =
        step === "publish"
          ? await administration.publish(personOf(call), call.id, call.trace)
          : await administration.review(personOf(call), call.id, step, call.trace);
      return history.view(draft);
    });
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

function status({ caller, services }: ApiCall): PolicyStatus {
  const { device, inForce, follower } = services.governance;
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
