import { createPublicKey, type KeyObject, randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  amend,
  type Amendment,
  type Draft,
  type Edition,
  EMPTY_POLICY,
  type Invitation,
  invitationOf,
  type Joined,
  joined,
  LaneproofError,
  type Person,
  type Proposal,
  propose,
  publication,
  requireTwoAdministrators,
  review,
  revocation,
  signPolicy,
} from "@laneproof/core";
import {
  type AuditLog,
  type Device,
  policyKeyOf,
  signerOf,
  type Store,
  writePrivateFile,
} from "@laneproof/store";
import type { Founded } from "../client/policy-client.ts";
import { digestOf, newCode, plainCode } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { Drafts } from "./drafts.ts";
import type { PolicyHistory } from "./history.ts";
import type { Installation, PolicyInForce } from "./in-force.ts";

const INVITATION_MS = 3_600_000;

interface AdministrationParts {
  readonly stateDir: string;
  readonly device: Device;
  readonly store: Store;
  readonly audit: AuditLog;
  readonly inForce: PolicyInForce;
  readonly history: PolicyHistory;
  readonly drafts: Drafts;
}

/** Changes the policy on the host that signs it. Core has the rules. Each change is audited before it is stored. */
export class Administration {
  readonly #parts: AdministrationParts;
  readonly #key: KeyObject;

  constructor(parts: AdministrationParts) {
    this.#parts = parts;
    this.#key = policyKeyOf(parts.device);
  }

  /** Publishes version 1, which names the people and allows nothing. */
  found(people: readonly Person[], trace: Trace): Promise<Founded> {
    const { inForce, device, stateDir } = this.#parts;
    return inForce.serially(async () => {
      if (inForce.current !== undefined) {
        throw new LaneproofError(
          "STALE_REVISION",
          'This host already has a policy. Change it with "laneproof policy draft", or use another state folder.',
        );
      }
      const founding = { change: { kind: "founding" }, policy: EMPTY_POLICY, appoint: people } as const;
      const edition = amend(undefined, founding, Date.now());
      requireTwoAdministrators(edition);
      const publicKey = createPublicKey(this.#key).export({ type: "spki", format: "pem" }).toString();
      const publicKeyFile = join(stateDir, "policy.pub");
      await writePrivateFile(publicKeyFile, publicKey);
      const event = { kind: "policy.founded", by: "operator" };
      await this.#install(
        edition,
        { event, enrolment: { device: device.id, publicKey, source: null } },
        trace,
      );
      return { version: edition.version, publicKeyFile };
    });
  }

  draft(by: Person, proposal: Proposal, trace: Trace): Promise<Draft> {
    return this.#as(by, async (current) => {
      const { restores, policy } = proposal;
      if (restores !== undefined && policy !== undefined)
        throw new LaneproofError("INVALID", 'Give "policy" or "restores", not both.');
      const restored = restores === undefined ? policy : (await this.#parts.history.edition(restores)).policy;
      const id = `draft-${randomBytes(4).toString("hex")}`;
      const draft = propose(current, { ...proposal, policy: restored }, id, by.name, Date.now());
      return this.#save(by, "policy.drafted", draft, trace);
    });
  }

  review(
    by: Person,
    id: string,
    decision: "approve" | "reject",
    trace: Trace,
    reason?: string,
  ): Promise<Draft> {
    return this.#as(by, async (current) => {
      const { draft: before } = await this.#parts.drafts.find(id);
      const draft = review(current, before, decision, by.name, Date.now(), reason);
      return this.#save(by, `policy.${draft.state}`, draft, trace);
    });
  }

  publish(by: Person, id: string, trace: Trace): Promise<Draft> {
    return this.#as(by, async (current) => {
      const { draft: approved } = await this.#parts.drafts.find(id);
      const { edition, draft } = publication(current, approved, Date.now(), by.name);
      await this.#requireNoReplacedCredential(current, draft);
      const event = { kind: "policy.published", by: `person:${by.name}`, details: { draft: id } };
      await this.#install(edition, { event, draft }, trace);
      return draft;
    });
  }

  /** It only takes authority away, so one administrator is enough. So does `revoke`. */
  rotate(by: Person, actor: string, trace: Trace): Promise<Edition> {
    const change = { kind: "rotation", author: by.name, note: `Rotated ${actor}.` } as const;
    return this.#atOnce(by, "actor.rotated", { actor }, () => ({ change, rotate: [actor] }), trace);
  }

  revoke(by: Person, actor: string, trace: Trace): Promise<Edition> {
    return this.#atOnce(
      by,
      "actor.revoked",
      { actor },
      (current) => revocation(current, actor, by.name),
      trace,
    );
  }

  /** A person replaces their own credential only: whoever could replace another's could approve their own drafts. */
  rotateOwn(by: Person, digest: string, trace: Trace): Promise<Edition> {
    if (digest === by.digest)
      throw new LaneproofError("INVALID", "That is the credential in use. Make a new one.");
    const change = { kind: "rotation", author: by.name, note: `${by.name} has a new credential.` } as const;
    return this.#atOnce(
      by,
      "credential.rotated",
      {},
      () => ({ change, appoint: [{ ...by, digest }] }),
      trace,
    );
  }

  /** The code's digest is signed into a version, so it ends with the person, and needs no other record. */
  async invite(by: Person, name: string, trace: Trace): Promise<Invitation> {
    const code = newCode();
    const expiresAt = new Date(this.#parts.inForce.now() + INVITATION_MS).toISOString();
    const invitation = { digest: digestOf(plainCode(code)), expiresAt };
    const invite = (current: Edition): Amendment => invitationOf(current, name, by, invitation);
    await this.#atOnce(by, "person.invited", { person: name }, invite, trace);
    return { name, code, expiresAt };
  }

  /** The person makes the credential, so nobody else ever sees it. */
  join(code: string, digest: string, trace: Trace): Promise<Joined> {
    const { inForce } = this.#parts;
    return inForce.serially(async () => {
      const person = joined(inForce.current?.edition, digestOf(plainCode(code)), digest, inForce.now());
      const { name, roles } = person;
      const change = { kind: "rotation", author: name, note: `${name} has a first credential.` } as const;
      const edition = amend(this.#signedHere(), { change, appoint: [person] }, Date.now());
      await this.#install(edition, { event: { kind: "person.joined", by: `person:${name}` } }, trace);
      return { name, roles, version: edition.version };
    });
  }

  #atOnce(
    by: Person,
    kind: string,
    details: Record<string, string>,
    amendment: (current: Edition) => Amendment,
    trace: Trace,
  ): Promise<Edition> {
    return this.#as(by, async (current) => {
      const edition = amend(current, amendment(current), Date.now());
      await this.#install(edition, { event: { kind, by: `person:${by.name}`, details } }, trace);
      return edition;
    });
  }

  #as<Result>(by: Person, work: (current: Edition) => Promise<Result>): Promise<Result> {
    return this.#parts.inForce.serially(() => {
      const edition = this.#signedHere();
      // The change before this one may have removed the caller.
      if (!edition.people.some((person) => JSON.stringify(person) === JSON.stringify(by)))
        throw new LaneproofError(
          "UNAUTHENTICATED",
          "Your credential or role has just changed. Sign in again.",
        );
      return work(edition);
    });
  }

  #signedHere(): Edition {
    const { inForce, device } = this.#parts;
    const edition = inForce.current?.edition;
    if (edition === undefined || inForce.enrolment?.source !== null) {
      throw new LaneproofError(
        "SCOPE_DENIED",
        "This host only follows its policy. Make the change where the policy is signed.",
      );
    }
    if (inForce.enrolment.device !== device.id) {
      throw new LaneproofError(
        "OTHER_HOST",
        `The policy's key is on the host of ${inForce.enrolment.device}. Make the change there: "laneproof hosts" gives its address.`,
        { details: { device: inForce.enrolment.device } },
      );
    }
    return edition;
  }

  /** A draft outlives a rotation, so it may name a credential that its person has given up since. */
  async #requireNoReplacedCredential(current: Edition, { appoint = [], revision }: Draft): Promise<void> {
    if (appoint.length === 0) return;
    const replaced = await this.#parts.history.replacedDigests(revision, current);
    const person = appoint.find(({ digest }) => digest !== undefined && replaced.has(digest));
    if (person === undefined) return;
    throw new LaneproofError(
      "STALE_REVISION",
      `That draft gives ${person.name} a credential that has been replaced. Draft it again with the new digest.`,
    );
  }

  async #save(by: Person, kind: string, draft: Draft, trace: Trace): Promise<Draft> {
    const reason = draft.state === "rejected" ? draft.reason : undefined;
    const details = { draft: draft.id, author: draft.author, restores: draft.restores, reason };
    await this.#parts.audit.append({ kind, by: `person:${by.name}`, details }, trace);
    await this.#parts.store.policies.drafts.save(draft);
    return draft;
  }

  #install(edition: Edition, along: Omit<Installation, "policy">, trace: Trace): Promise<void> {
    return this.#parts.inForce.install({ policy: signPolicy(edition, signerOf(this.#key)), ...along }, trace);
  }
}
