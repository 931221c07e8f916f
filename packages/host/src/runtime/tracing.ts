import { LaneproofError, type SpanRecord } from "@laneproof/core";
import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  TraceFlags,
  type Tracer,
} from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  type ReadableSpan,
  type SpanExporter,
  type SpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { ignore } from "./signals.ts";

/** A stopping host waits this long for a collector that hangs. Less would lose spans to a short stall of the machine. */
const EXPORT_TIMEOUT_MS = 5000;

export interface Tracing {
  readonly tracer: Tracer;
  /** Sends what is still queued. A failed export is never an error. */
  close(): Promise<void>;
}

/** Spans go to `onSpan`, and to `OTEL_EXPORTER_OTLP_ENDPOINT` if it is set. Nothing global is registered. */
export function openTracing({ onSpan }: { onSpan?: (span: SpanRecord) => void } = {}): Tracing {
  const exports = process.env.OTEL_EXPORTER_OTLP_ENDPOINT || process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": process.env.OTEL_SERVICE_NAME ?? "laneproof" }),
    // With no listener and no exporter, spans only carry their ids.
    sampler: onSpan || exports ? new AlwaysOnSampler() : new AlwaysOffSampler(),
    spanProcessors: [
      ...(onSpan ? [recorder(onSpan)] : []),
      ...(exports ? [new BatchSpanProcessor(otlpExporter())] : []),
    ],
  });
  return { tracer: provider.getTracer("laneproof"), close: () => provider.shutdown().catch(() => undefined) };
}

/** A place in a trace, under which more spans can start. Names are fixed words: never a URL, title or name. */
export class Trace {
  readonly #tracer: Tracer;
  readonly #context: Context;

  constructor(tracer: Tracer, context: Context = ROOT_CONTEXT) {
    this.#tracer = tracer;
    this.#context = context;
  }

  /** Continues the trace of a W3C `traceparent` header, or starts one if there is none. */
  static from(tracer: Tracer, traceparent: unknown): Trace {
    const [, traceId, spanId] =
      /^00-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}$/.exec(String(traceparent)) ?? [];
    if (traceId === undefined || spanId === undefined) return new Trace(tracer);
    return new Trace(
      tracer,
      trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 1, isRemote: true }),
    );
  }

  get id(): string | undefined {
    return trace.getSpanContext(this.#context)?.traceId;
  }

  async span<Result>(
    name: string,
    attributes: Attributes,
    work: (inner: Trace) => Promise<Result>,
  ): Promise<Result> {
    const { inner, end } = this.start(name, attributes);
    try {
      const result = await work(inner);
      end();
      return result;
    } catch (error) {
      end(error);
      throw error;
    }
  }

  /** For work that does not fit in one call. Of an error only the code is kept, as its message may name an origin. */
  start(name: string, attributes: Attributes): { inner: Trace; end: (error?: unknown) => void } {
    // Nothing records this trace, and it has its id.
    if (trace.getSpanContext(this.#context)?.traceFlags === TraceFlags.NONE)
      return { inner: this, end: ignore };
    const span = this.#tracer.startSpan(name, { attributes }, this.#context);
    const end = (error?: unknown): void => {
      if (error !== undefined) {
        span.setStatus({ code: SpanStatusCode.ERROR });
        span.setAttribute("laneproof.code", error instanceof LaneproofError ? error.code : "INTERNAL");
      }
      span.end();
    };
    return { inner: new Trace(this.#tracer, trace.setSpan(this.#context, span)), end };
  }
}

/** Loaded on first use, because most hosts never export. */
function otlpExporter(): SpanExporter {
  const loaded = import("@opentelemetry/exporter-trace-otlp-http").then(
    ({ OTLPTraceExporter }) => new OTLPTraceExporter({ timeoutMillis: EXPORT_TIMEOUT_MS }),
  );
  return {
    export: (spans, done) => void loaded.then((exporter) => exporter.export(spans, done)),
    shutdown: async () => (await loaded).shutdown(),
  };
}

function recorder(onSpan: (span: SpanRecord) => void): SpanProcessor {
  return {
    onStart: () => undefined,
    onEnd: (span) => onSpan(toRecord(span)),
    forceFlush: () => Promise.resolve(),
    shutdown: () => Promise.resolve(),
  };
}

function toRecord(span: ReadableSpan): SpanRecord {
  const { traceId, spanId } = span.spanContext();
  const ms = ([seconds, nanos]: [number, number]): number => seconds * 1000 + Math.round(nanos / 1000) / 1000;
  return {
    traceId,
    spanId,
    ...(span.parentSpanContext && { parentSpanId: span.parentSpanContext.spanId }),
    name: span.name,
    startMs: ms(span.startTime),
    endMs: ms(span.endTime),
    status: span.status.code === SpanStatusCode.ERROR ? "error" : "ok",
    attributes: span.attributes as SpanRecord["attributes"],
  };
}
