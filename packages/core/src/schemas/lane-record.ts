import { type Static, Type } from "typebox";
import { DeclarationSchema } from "./declaration.ts";
import { type Effect, EffectSchema } from "./effect.ts";
import { type Grant, GrantSchema } from "./grant.ts";
import { ReadinessSchema } from "./readiness.ts";

const Time = Type.String({ description: "An ISO 8601 time in UTC." });
const EpochNumber = Type.Integer({ minimum: 1 });

export const RefusalSchema = Type.Object({
  door: Type.Enum(["network", "command", "api"]),
  code: Type.String(),
  subject: Type.String({
    description: "The origin, CDP method or API call that was refused. Never a path or query.",
  }),
  needs: Type.Optional(
    Type.Enum(["allow", "resources", "effects", "downloads", "uploads", "exportCookies"], {
      description: "The field of the declaration that could have allowed it, if any could.",
    }),
  ),
  error: Type.Optional(Type.String({ description: "For a read that was allowed and failed upstream: Chromium's name for the failure." })),
  message: Type.String(),
});

/** One kind of refusal. A lane's history has each kind once in an epoch, and its record counts the repeats. */
export type Refusal = Static<typeof RefusalSchema>;

const CheckSchema = Type.Object({
  name: Type.String(),
  result: Type.Enum(["holds", "broken", "unknown"]),
  finding: Type.Optional(Type.String()),
});
const DownloadSchema = Type.Object({ file: Type.String(), bytes: Type.Integer(), sha256: Type.String() });
const stamp = { at: Time, epoch: EpochNumber };

export const LaneEventSchema = Type.Union([
  Type.Object({
    ...stamp,
    kind: Type.Enum(["acquired", "expired", "vacated", "released"]),
    holder: Type.Optional(Type.String()),
    person: Type.Optional(Type.Literal(true, { description: "The holder is a person who has taken over." })),
  }),
  Type.Object({ ...stamp, kind: Type.Literal("stopped"), by: Type.String() }),
  Type.Object({ ...stamp, kind: Type.Literal("refused"), ...RefusalSchema.properties }),
  Type.Object({ ...stamp, kind: Type.Literal("checked"), ...CheckSchema.properties }),
  Type.Object({ ...stamp, kind: Type.Literal("observed"), ...ReadinessSchema.properties }),
  Type.Object({ ...stamp, kind: Type.Enum(["blocked", "cleared"]) }),
  Type.Object({ ...stamp, kind: Type.Enum(["admitted", "token-withheld"]), origin: Type.String() }),
  Type.Object({ ...stamp, kind: Type.Literal("policy"), version: Type.Integer() }),
  Type.Object({ ...stamp, kind: Type.Literal("downloaded"), ...DownloadSchema.properties }),
  Type.Object({ ...stamp, kind: Type.Literal("secret-used"), name: Type.String(), origin: Type.String() }),
  Type.Object({ ...stamp, kind: Type.Literal("grant"), grant: GrantSchema }),
]);

export type LaneEvent = Static<typeof LaneEventSchema>;

/** @public The OpenAPI document names its components after the exported schemas. */
export const BrowsingEventSchema = Type.Object({
  ...stamp,
  kind: Type.Enum(["page", "alert", "confirm", "prompt", "beforeunload"], {
    description: "A page that was shown, or a dialog that it opened. A dialog's text is not kept.",
  }),
  url: Type.Optional(
    Type.String({
      description: "Without its query's values, and with - for each token in its path. None while a person has the lane.",
    }),
  ),
  times: Type.Optional(Type.Integer({ description: "How often it happened in a row, if more than once." })),
});

export type BrowsingEvent = Static<typeof BrowsingEventSchema>;

const LeftOutSchema = Type.Object(
  { browsing: Type.Optional(Type.Integer()), deniedEffects: Type.Optional(Type.Integer()) },
  { description: "How many entries are missing because of a limit." },
);

/** What is known of a lane from the moment that it opens. */
const LaneFactsSchema = Type.Object({
  lane: Type.Object({ id: Type.String(), name: Type.String(), openedAt: Time }),
  provider: Type.Object({ name: Type.Literal("laneproof"), version: Type.String(), browser: Type.String() }),
  isolation: Type.Object({ kind: Type.Enum(["context", "slot"]), slot: Type.Optional(Type.String()) }),
  declaration: DeclarationSchema,
  policyVersion: Type.Union([Type.Integer(), Type.Null()], {
    description: "The version in force when the lane opened. Its history has each later one.",
  }),
  openedBy: Type.Optional(
    Type.Object(
      { device: Type.String(), actor: Type.String(), generation: Type.Integer() },
      { description: "The paired actor that opened it, unless the operator did." },
    ),
  ),
  downloadsDir: Type.String(),
  recordFile: Type.String(),
  traceId: Type.Optional(Type.String({ description: "The trace of the call that opened the lane." })),
});

export type LaneFacts = Static<typeof LaneFactsSchema>;

/** @public The OpenAPI document names its components after the exported schemas. */
export const LaneEndSchema = Type.Object({
  at: Time,
  reason: Type.Enum(["completed", "failed", "cancelled", "expired", "revoked", "crashed", "host-lost"]),
  cleanup: Type.Enum(["complete", "incomplete", "not-observed"]),
  stoppedBy: Type.Optional(Type.String({ description: "Who stopped it, if a person did. The reason is then `cancelled`." })),
});

export type LaneEnd = Static<typeof LaneEndSchema>;

export const LaneRecordSchema = Type.Object({
  format: Type.Literal("laneproof/lane-record/v1"),
  ...LaneFactsSchema.properties,
  ended: LaneEndSchema,
  account: Type.Object({
    scope: Type.Enum(["anonymous", "slot", "shared"]),
    name: Type.Optional(Type.String()),
    identity: Type.Enum(["inspected", "not-inspected"], {
      description: "Whether an account check got an answer from the server.",
    }),
    serverSideIsolation: Type.String(),
  }),
  holders: Type.Array(Type.Object({ holder: Type.String(), epoch: EpochNumber, since: Time })),
  checks: Type.Array(Type.Object({ ...stamp, ...CheckSchema.properties })),
  readiness: Type.Array(Type.Object({ ...stamp, ...ReadinessSchema.properties })),
  refusals: Type.Array(Type.Object({ ...RefusalSchema.properties, count: Type.Integer() })),
  effects: Type.Array(EffectSchema, {
    description: "As they stood when the lane ended. The ledger has any later outcome.",
  }),
  downloads: Type.Array(DownloadSchema),
  grants: Type.Optional(Type.Array(GrantSchema, { description: "What its holders asked for, and what people granted or denied." })),
  history: Type.Array(LaneEventSchema),
  browsing: Type.Optional(Type.Array(BrowsingEventSchema, { description: "Its latest pages and dialogs." })),
  leftOut: Type.Optional(LeftOutSchema),
});

export type LaneRecord = Static<typeof LaneRecordSchema>;

const { ended: _ended, ...whileOpen } = LaneRecordSchema.properties;

/** It has a format of its own, so that nothing takes it for a lane's record. */
export const LaneRecordSoFarSchema = Type.Object({
  ...whileOpen,
  format: Type.Literal("laneproof/lane-record-so-far/v1"),
  asOf: Time,
});

export type LaneRecordSoFar = Static<typeof LaneRecordSoFarSchema>;

export function refusalKind({ door, code, subject, needs, error }: Refusal): string {
  return JSON.stringify([door, code, subject, needs, error]);
}

/** Each request for a grant in a history, as it last stood. */
function grantsIn(history: readonly LaneEvent[]): Grant[] {
  const grants = history.flatMap((event) => (event.kind === "grant" ? [event.grant] : []));
  return [...new Map(grants.map((grant) => [grant.id, grant])).values()];
}

export interface LaneStory {
  readonly facts: LaneFacts;
  readonly history: readonly LaneEvent[];
  /** Counts refusals by kind. A crash loses it, and then the counts are those of the history. */
  readonly repeats?: ReadonlyMap<string, number>;
  readonly browsing?: readonly BrowsingEvent[] | undefined;
  readonly leftOut?: LaneRecord["leftOut"];
}

export function composeLaneRecord(story: LaneStory, ended: LaneEnd, effects: Effect[]): LaneRecord {
  const stop = story.history.find((event) => event.kind === "stopped");
  const grants = grantsIn(story.history).map((one): Grant => (one.state === "waiting" ? { ...one, state: "withdrawn" } : one));
  return {
    format: "laneproof/lane-record/v1",
    ...story.facts,
    ended: stop ? { ...ended, reason: "cancelled", stoppedBy: stop.by } : ended,
    ...contentsOf(story, effects, grants),
  };
}

export function composeRecordSoFar(story: LaneStory, asOf: string, effects: Effect[]): LaneRecordSoFar {
  const contents = contentsOf(story, effects, grantsIn(story.history));
  return { format: "laneproof/lane-record-so-far/v1", asOf, ...story.facts, ...contents };
}

/** The story that a record was composed of. */
export function storyOf(record: LaneRecord): LaneStory {
  const { history, refusals, browsing, leftOut } = record;
  const repeats = new Map(refusals.map((refusal) => [refusalKind(refusal), refusal.count]));
  return { facts: record, history, repeats, browsing, leftOut };
}

function contentsOf(
  { facts, history, repeats, browsing = [], leftOut = {} }: LaneStory,
  effects: Effect[],
  grants: Grant[],
): Omit<LaneRecord, keyof LaneFacts | "format" | "ended"> {
  const refusals = new Map<string, LaneRecord["refusals"][number]>();
  for (const event of history) {
    if (event.kind !== "refused") continue;
    const { at: _at, epoch: _epoch, kind: _kind, ...refusal } = event;
    const kind = refusalKind(refusal);
    refusals.set(kind, { ...refusal, count: repeats?.get(kind) ?? (refusals.get(kind)?.count ?? 0) + 1 });
  }
  const checks = history
    .filter((event) => event.kind === "checked")
    .map(({ kind: _kind, ...check }) => check);
  return {
    account: {
      scope: facts.declaration.seed ? "shared" : facts.isolation.kind === "slot" ? "slot" : "anonymous",
      name: facts.declaration.account,
      identity: checks.some(({ name, result }) => name === "account" && result !== "unknown")
        ? "inspected"
        : "not-inspected",
      serverSideIsolation:
        "Server-side account isolation was not inspected. Lanes that are signed in to one account share its state on the server.",
    },
    holders: history.flatMap((event) =>
      event.kind === "acquired" ? [{ holder: event.holder ?? "", epoch: event.epoch, since: event.at }] : [],
    ),
    checks,
    readiness: history.filter((event) => event.kind === "observed").map(({ kind: _kind, ...seen }) => seen),
    refusals: [...refusals.values()],
    effects,
    downloads: history.flatMap((event) =>
      event.kind === "downloaded" ? [{ file: event.file, bytes: event.bytes, sha256: event.sha256 }] : [],
    ),
    ...(grants.length > 0 && { grants }),
    history: [...history],
    ...(browsing.length > 0 && { browsing: [...browsing] }),
    ...(Object.values(leftOut).some(Boolean) && { leftOut }),
  };
}
