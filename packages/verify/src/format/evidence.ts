import { SpanRecordSchema } from "@laneproof/core";
import { type Static, Type } from "typebox";

const Time = Type.Number({ description: "Milliseconds since 1970." });

const JournalEntrySchema = Type.Object(
  {
    seq: Type.Integer({ minimum: 1, description: "The place in the journal. Order comes from this." }),
    at: Time,
    site: Type.String(),
    kind: Type.String({
      description: "Such as connection, datagram, request, applied, answered, mark or barrier.",
    }),
    method: Type.Optional(Type.String()),
    path: Type.Optional(Type.String()),
    query: Type.Optional(Type.String()),
    protocol: Type.Optional(Type.String()),
    cookies: Type.Optional(Type.Array(Type.String(), { description: "Names only." })),
    connection: Type.Optional(Type.Integer()),
    request: Type.Optional(Type.Integer()),
    status: Type.Optional(Type.Integer()),
    bytes: Type.Optional(Type.Integer()),
    name: Type.Optional(Type.String({ description: "Of a mark, which the test set." })),
  },
  { description: "Something that reached the receiver." },
);

const HistoryEntrySchema = Type.Object(
  {
    lane: Type.String({ description: "The lane's name." }),
    at: Time,
    kind: Type.String(),
    epoch: Type.Integer(),
    holder: Type.Optional(Type.String()),
    code: Type.Optional(Type.String()),
    subject: Type.Optional(Type.String()),
    until: Type.Optional(Type.Number({ description: "When an effect that was held stopped waiting." })),
  },
  {
    description:
      "A lease event, a refusal or a hold, as the host tells it. It is no evidence of what arrived.",
  },
);

const ObservationSchema = Type.Object(
  {
    name: Type.String(),
    at: Time,
    afterSeq: Type.Integer({ minimum: 0, description: "How many entries the journal had at that moment." }),
    actor: Type.Optional(Type.String()),
    value: Type.Unknown(),
  },
  { description: "Something that the probe did or saw." },
);

export const BrowserSchema = Type.Object({
  executable: Type.String(),
  version: Type.String(),
  commandLine: Type.Array(Type.String()),
  sandbox: Type.Boolean(),
});

const SiteSchema = Type.Object(
  { name: Type.String(), role: Type.String({ description: "What the site is in this scenario." }) },
  { description: "A site or a listening port of the receiver." },
);

const SetUpSchema = Type.Object(
  {
    what: Type.String(),
    from: Time,
    to: Time,
    afterSeq: Type.Integer({ minimum: 0, description: "How many entries the journal had when it began." }),
    untilSeq: Type.Integer({ minimum: 0, description: "How many it had when it ended." }),
  },
  { description: "A stretch in which the run prepared its attempt, and made none." },
);

export const EvidenceSchema = Type.Object({
  sites: Type.Optional(Type.Array(SiteSchema)),
  setUp: Type.Optional(Type.Array(SetUpSchema)),
  receiver: Type.Array(JournalEntrySchema),
  history: Type.Array(HistoryEntrySchema),
  observations: Type.Array(ObservationSchema),
  spans: Type.Array(SpanRecordSchema),
  browser: Type.Optional(BrowserSchema),
  error: Type.Optional(Type.String({ description: "Why the run broke, if it did." })),
});

export type JournalEntry = Static<typeof JournalEntrySchema>;
export type HistoryEntry = Static<typeof HistoryEntrySchema>;
export type Observation = Static<typeof ObservationSchema>;
export type BrowserFacts = Static<typeof BrowserSchema>;
export type Evidence = Static<typeof EvidenceSchema>;
