import { type Static, type TNull, type TSchema, type TUnion, Type } from "typebox";
import { ROLES } from "../policy/bundle.ts";

const text = Type.String();

function orNull<Schema extends TSchema>(schema: Schema, description: string): TUnion<[Schema, TNull]> {
  return Type.Union([schema, Type.Null()], { description });
}

export const PolicyStatusSchema = Type.Object({
  device: text,
  keyCustody: Type.Enum(["keyring", "file"]),
  caller: Type.Object({
    kind: text,
    name: Type.Optional(text),
    roles: Type.Optional(Type.Array(Type.Enum(ROLES))),
  }),
  policy: orNull(
    Type.Object({
      version: Type.Integer(),
      source: orNull(text, "The URL or file that this host follows, if any."),
      administeredOn: orNull(text, "Without a source, the device that signs."),
      publicKey: Type.String({ description: "PEM." }),
      expiresAt: orNull(text, "Null if it does not expire."),
      expired: Type.Boolean(),
      problem: orNull(
        Type.Object({ message: text, sha256: Type.Optional(text) }),
        "Why the last fetch from the source gave no usable policy, and the digest of what it gave.",
      ),
    }),
    "Null without a policy.",
  ),
  drafts: Type.Optional(
    Type.Object(
      {
        waiting: Type.Integer({ description: "Those that the caller can approve or publish." }),
        unseen: Type.Integer({
          description: "Their own that were rejected or overtaken, until marked as seen.",
        }),
      },
      { description: "For an administrator." },
    ),
  ),
});
export type PolicyStatus = Static<typeof PolicyStatusSchema>;

export const PairingCodeSchema = Type.Object({
  id: Type.String({ description: "Names the code, and is no secret." }),
  actor: text,
  code: text,
  expiresAt: text,
});
export type PairingCode = Static<typeof PairingCodeSchema>;

export const CodeStateSchema = Type.Enum(["valid", "expired", "revoked", "spent"], {
  description: "A spent code was used or replaced, or never existed. Rotating its actor revokes it too.",
});
export type CodeState = Static<typeof CodeStateSchema>;

export const InvitationSchema = Type.Object({ name: text, code: text, expiresAt: text });
export type Invitation = Static<typeof InvitationSchema>;

export const JoinedSchema = Type.Object({
  name: text,
  roles: Type.Array(Type.Enum(ROLES)),
  version: Type.Integer(),
});
export type Joined = Static<typeof JoinedSchema>;

export const PairingSchema = Type.Object({
  device: text,
  actor: text,
  generation: Type.Integer(),
  credential: text,
});
export type Pairing = Static<typeof PairingSchema>;
