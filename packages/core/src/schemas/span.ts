import { type Static, Type } from "typebox";

/** A finished OpenTelemetry span, as evidence holds it. Times are milliseconds since 1970. */
export const SpanRecordSchema = Type.Object(
  {
    traceId: Type.String({ pattern: "^[0-9a-f]{32}$" }),
    spanId: Type.String({ pattern: "^[0-9a-f]{16}$" }),
    parentSpanId: Type.Optional(Type.String({ pattern: "^[0-9a-f]{16}$" })),
    name: Type.String(),
    startMs: Type.Number(),
    endMs: Type.Number(),
    status: Type.Enum(["ok", "error"]),
    attributes: Type.Record(Type.String(), Type.Union([Type.String(), Type.Number(), Type.Boolean()])),
  },
  { additionalProperties: false },
);

export type SpanRecord = Static<typeof SpanRecordSchema>;
