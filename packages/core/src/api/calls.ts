import { type Static, Type } from "typebox";
import { CredentialDigestSchema, FullAppointmentSchema } from "../policy/bundle.ts";
import { DeclarationSchema, NameSchema } from "../schemas/declaration.ts";
import { LaneEventSchema } from "../schemas/lane-record.ts";

const epoch = Type.Integer({
  minimum: 1,
  maximum: Number.MAX_SAFE_INTEGER,
  description: "The epoch in the lease.",
});
const closed = { additionalProperties: false };

export const EpochSchema = Type.Object({ epoch }, closed);

export const RenewSchema = Type.Object(
  {
    epoch,
    ttlMs: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 86_400_000,
        description:
          "The lease then ends after this many milliseconds, even if that is sooner than before. The lane's own `ttlMs` is the most that it gets.",
      }),
    ),
  },
  closed,
);

export const ReleaseSchema = Type.Object(
  { epoch, reason: Type.Optional(Type.Enum(["completed", "failed", "cancelled"])) },
  closed,
);
export type ReleaseReason = NonNullable<Static<typeof ReleaseSchema>["reason"]>;

export const HandoffSchema = Type.Object(
  {
    epoch,
    to: NameSchema,
    pages: Type.Optional(Type.Enum(["reload", "keep"])),
    waitMs: Type.Optional(
      Type.Integer({
        minimum: 0,
        maximum: 60_000,
        description: "How long to wait for admitted work, in milliseconds.",
      }),
    ),
  },
  closed,
);
export type Handoff = Static<typeof HandoffSchema>;

export const EmptySchema = Type.Object({}, closed);

export const ReconcileSchema = Type.Object({ outcome: Type.Enum(["applied", "not-applied"]) }, closed);

export const PassSchema = Type.Object(
  {
    holder: NameSchema,
    sameUser: Type.Optional(
      Type.Boolean({ description: "Asks that no other user of the host's machine can use the pass." }),
    ),
  },
  closed,
);

export const IssuedPassSchema = Type.Object({
  cdpUrl: Type.String(),
  sameUser: Type.Optional(
    Type.Boolean({
      description: "If that was asked: true, or false when the caller is not the host's user.",
    }),
  ),
});
export type IssuedPass = Static<typeof IssuedPassSchema>;

export const KeepSchema = Type.Object({ holder: NameSchema }, closed);

export const FoundingSchema = Type.Object(
  { people: Type.Array(FullAppointmentSchema, { maxItems: 100 }) },
  closed,
);
export const OwnCredentialSchema = Type.Object({ digest: CredentialDigestSchema }, closed);
export const PairSchema = Type.Object({ code: Type.String({ maxLength: 100 }) }, closed);
export const JoinSchema = Type.Object(
  { ...PairSchema.properties, ...OwnCredentialSchema.properties },
  closed,
);

const variable = Type.Optional(Type.String({ maxLength: 65_536 }));

const httpsOrigin = Type.String({ description: "One origin, like https://shop.example:8443." });

const ClientCertificateSchema = Type.Object(
  {
    origin: httpsOrigin,
    cert: Type.Optional(Type.String({ description: "As PEM, followed by its issuers." })),
    key: Type.Optional(Type.String({ description: 'As PEM. Default: the one in "cert".' })),
    pfx: Type.Optional(Type.String({ description: 'PKCS#12 in base64, in place of "cert" and "key".' })),
    passphrase: Type.Optional(Type.String()),
  },
  closed,
);
export type ClientCertificate = Static<typeof ClientCertificateSchema>;

const AcceptedCertificateSchema = Type.Object(
  { origin: httpsOrigin, sha256: Type.String({ description: "The certificate's fingerprint, in hex." }) },
  closed,
);
export type AcceptedCertificate = Static<typeof AcceptedCertificateSchema>;

const TrustStoresSchema = Type.Object(
  { HOME: variable, XDG_DATA_HOME: variable, SSL_CERT_FILE: variable, SSL_CERT_DIR: variable },
  { ...closed, description: "Where a user's own authorities are, on the host's machine." },
);
export type TrustStores = Static<typeof TrustStoresSchema>;

export const LaneNetworkSchema = Type.Object(
  {
    ca: Type.Optional(
      Type.Array(Type.String(), {
        description: "PEM certificates that this lane trusts, beside the host's.",
      }),
    ),
    trustStores: Type.Optional(TrustStoresSchema),
    clientCertificates: Type.Optional(Type.Array(ClientCertificateSchema, { maxItems: 100 })),
    acceptCertificates: Type.Optional(
      Type.Array(AcceptedCertificateSchema, {
        maxItems: 100,
        description: "Each is accepted from its origin, whatever its issuer, names and dates.",
      }),
    ),
    proxy: Type.Optional(
      Type.Object({ HTTP_PROXY: variable, HTTPS_PROXY: variable, NO_PROXY: variable }, closed),
    ),
  },
  {
    ...closed,
    description: "How this lane reaches servers. Only the operator may give it, and it is never stored.",
  },
);
export type LaneNetwork = Static<typeof LaneNetworkSchema>;

/** The body that opens a lane. `network` may hold a password, so it is no part of the declaration. */
export const OpeningSchema = Type.Object(
  { ...DeclarationSchema.properties, network: Type.Optional(LaneNetworkSchema) },
  closed,
);
export type Opening = Static<typeof OpeningSchema>;

export const LeaseSchema = Type.Object({
  holder: Type.String(),
  epoch,
  token: Type.String(),
  expiresAt: Type.Number({ description: "Milliseconds since 1970." }),
  cdpUrl: Type.String(),
});
export type Lease = Static<typeof LeaseSchema>;

export const OpenedLaneSchema = Type.Object({
  id: Type.String(),
  downloadsDir: Type.String(),
  lease: LeaseSchema,
  proxyOverruled: Type.Optional(
    Type.Boolean({ description: "True if the host's own proxy is used in place of the one in `network`." }),
  ),
});
export type OpenedLane = Static<typeof OpenedLaneSchema>;

/** A lane as a list shows it. It holds no token. */
export const LaneStatusSchema = Type.Object({
  id: Type.String(),
  name: Type.String(),
  state: Type.Enum(["vacant", "held", "expired", "released"]),
  epoch,
  holder: Type.Optional(Type.String()),
  expiresAt: Type.Optional(Type.Number()),
  slot: Type.Optional(Type.String()),
  blocked: Type.Optional(Type.Boolean({ description: "True while a wrong account blocks its effects." })),
  stopped: Type.Optional(Type.Boolean({ description: "True if a person has stopped it." })),
  pages: Type.Integer(),
  clients: Type.Optional(Type.Integer({ description: "How many connections its command door has." })),
});
export type LaneStatus = Static<typeof LaneStatusSchema>;

export const LaneHistorySchema = Type.Object({ lane: LaneStatusSchema, events: Type.Array(LaneEventSchema) });
export type LaneHistory = Static<typeof LaneHistorySchema>;
