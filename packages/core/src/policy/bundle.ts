import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import {
  hasSignature,
  payloadOf,
  sealEnvelope,
  type SignatureCheck,
  type Signer,
} from "../formats/envelope.ts";
import { parseJsonFile } from "../formats/json-file.ts";
import { parsePolicy, PolicySchema, type PolicyTerms, PrincipalNameSchema } from "./policy.ts";

const BUNDLE_TYPE = "application/vnd.laneproof.policy.v1+json";
export const MOST_BUNDLE_BYTES = 2 ** 21;

export const ROLES = ["admin", "approver", "auditor"] as const;
export type Role = (typeof ROLES)[number];

const closed = { additionalProperties: false };
const Count = Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1 });

export const NoteSchema = Type.String({ maxLength: 500 });

export const CredentialDigestSchema = Type.String({
  pattern: "^[0-9a-f]{64}$",
  description: 'The digest that "laneproof admin credential" prints, not the credential itself.',
});

const named = {
  name: PrincipalNameSchema,
  roles: Type.Array(Type.Enum(ROLES), { minItems: 1, uniqueItems: true }),
};

/** A person with their credential, where no host would hand out a code. */
export const FullAppointmentSchema = Type.Object({ ...named, digest: CredentialDigestSchema }, closed);

/** Without a digest, a person keeps their credential, and a new one has none until they redeem a code. */
export const AppointmentSchema = Type.Object(
  { ...named, digest: Type.Optional(CredentialDigestSchema) },
  closed,
);
export type Appointment = Static<typeof AppointmentSchema>;

const PersonSchema = Type.Object(
  {
    ...AppointmentSchema.properties,
    addedBy: Type.Optional(
      Type.Array(PrincipalNameSchema, {
        description: "Who added or invited them, and who did so for those.",
      }),
    ),
    invitation: Type.Optional(
      Type.Object(
        { digest: Type.String(), expiresAt: Type.String() },
        { ...closed, description: "Their one-time code." },
      ),
    ),
  },
  closed,
);
export type Person = Static<typeof PersonSchema>;

const OriginOfChangeSchema = Type.Object(
  {
    kind: Type.Enum(["founding", "review", "rotation", "revocation", "signing"]),
    author: Type.Optional(Type.String()),
    reviewer: Type.Optional(Type.String()),
    note: Type.Optional(NoteSchema),
    restores: Type.Optional(Count),
  },
  closed,
);

/** What is signed: one version of a policy, with who may administer it and each actor's generation. */
export const EditionSchema = Type.Object(
  {
    version: Count,
    /** The last version that was more than a rotation. A draft is good only on the revision that it was written for. */
    revision: Count,
    issuedAt: Type.String(),
    change: OriginOfChangeSchema,
    policy: PolicySchema,
    people: Type.Array(PersonSchema, { maxItems: 1000 }),
    /** Every actor that ever had a grant, so that no generation is used twice. */
    actors: Type.Array(Type.Object({ name: PrincipalNameSchema, generation: Count }, closed)),
  },
  closed,
);
export type Edition = Static<typeof EditionSchema>;

export const BundleSchema = Type.Object({
  payloadType: Type.Literal(BUNDLE_TYPE),
  payload: Type.String(),
  signatures: Type.Array(Type.Object({ keyid: Type.Optional(Type.String()), sig: Type.String() }), {
    maxItems: 16,
  }),
});

/** A bundle whose signature has been checked. */
export interface SignedPolicy extends PolicyTerms {
  readonly edition: Edition;
  /** The DSSE envelope, as JSON. */
  readonly bundle: string;
}

export function signPolicy(edition: Edition, signer: Signer): SignedPolicy {
  const bundle = JSON.stringify(sealEnvelope(BUNDLE_TYPE, edition, signer), null, 2);
  return { ...parsePolicy(edition.policy), edition, bundle: `${bundle}\n` };
}

/** Nothing of the payload is read before its signature holds. */
export function openBundle(bytes: Uint8Array, check: SignatureCheck, what = "The bundle"): SignedPolicy {
  const limits = { mostBytes: MOST_BUNDLE_BYTES };
  const outline = parseJsonFile(Type.Object({}), bytes, what, limits);
  const unsigned = `${what} is unsigned. Sign it with "laneproof policy sign".`;
  if (!("signatures" in outline)) throw refusal(unsigned);
  const envelope = parseJsonFile(BundleSchema, bytes, what, limits);
  const payload = payloadOf(envelope);
  if (envelope.signatures.length === 0) throw refusal(unsigned);
  if (payload === undefined || !hasSignature(envelope, check))
    throw refusal(`${what} was altered, or signed with another key. Get it again, or check the key.`);
  const edition = parseJsonFile(EditionSchema, payload, `${what}'s content`, { ...limits, strict: true });
  return { ...parsePolicy(edition.policy), edition, bundle: `${JSON.stringify(envelope, null, 2)}\n` };
}

/** Why `next` may not take the place of `current`, or nothing if it may. */
export function refusalToSucceed(
  current: SignedPolicy | undefined,
  next: SignedPolicy,
  now: number,
): LaneproofError | undefined {
  const { version } = next.edition;
  if (current !== undefined && version <= current.edition.version) {
    return refusal(
      `The bundle has version ${version}, and this host already has version ${current.edition.version}. Sign one with a higher version.`,
    );
  }
  if (now >= next.baseline.expiresAt)
    return refusal(
      `Version ${version} expired at ${next.written.expiresAt}. Sign one with a later "expiresAt".`,
    );
  const fallen = current?.edition.actors.find(
    ({ name, generation }) => (generationOf(next.edition, name) ?? 0) < generation,
  );
  return (
    fallen &&
    refusal(
      `Version ${version} forgets that ${fallen.name} is at generation ${fallen.generation}. Sign it over the latest bundle.`,
    )
  );
}

export function generationOf(edition: Edition, actor: string): number | undefined {
  return edition.actors.find(({ name }) => name === actor)?.generation;
}

/** The generation of an actor that has a grant. Without one it has none that counts. */
export function liveGenerationOf(policy: SignedPolicy | undefined, actor: string): number | undefined {
  return policy?.grants.has(actor) ? generationOf(policy.edition, actor) : undefined;
}

/** Whether a credential, a lane or a collection of that generation is dead: the actor was rotated, or lost its grant. */
export function isRevoked(
  policy: SignedPolicy | undefined,
  { actor, generation }: { actor: string; generation: number },
): boolean {
  return liveGenerationOf(policy, actor) !== generation;
}

function refusal(message: string): LaneproofError {
  return new LaneproofError("POLICY_REFUSED", message);
}
