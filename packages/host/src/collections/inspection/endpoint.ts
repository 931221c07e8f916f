import { randomUUID } from "node:crypto";
import type { Field } from "@laneproof/core";
import { Agent, request } from "undici";
import { withNodeRoots } from "../../http/certificates.ts";

const MOST_ANSWER_BYTES = 1024 * 1024;

interface EndpointQuestion {
  readonly endpoint: string;
  readonly operation: string;
  readonly fields: readonly Field[];
  readonly timeoutMs: number;
  /** Certificates to trust beside the usual roots. */
  readonly ca: readonly string[];
}

/** Whether the enterprise endpoint passes each field. A response that is malformed or has another id counts as no verdict. */
export async function inspectAtEndpoint({
  endpoint,
  operation,
  fields,
  timeoutMs,
  ca,
}: EndpointQuestion): Promise<unknown> {
  const id = randomUUID();
  const dispatcher = new Agent({
    maxResponseSize: MOST_ANSWER_BYTES,
    connect: ca.length === 0 ? {} : { ca: withNodeRoots(ca) },
  });
  const token = process.env.LANEPROOF_INSPECTION_TOKEN;
  try {
    const { statusCode, body } = await request(endpoint, {
      dispatcher,
      method: "POST",
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify({
        format: "laneproof/inspection/v1",
        id,
        operation,
        items: fields.map(({ kind, text }) => ({ kind, text })),
      }),
      signal: AbortSignal.timeout(timeoutMs),
    });
    const answer = (await body.json()) as { id?: unknown; verdicts?: unknown };
    if (statusCode !== 200 || answer.id !== id || !Array.isArray(answer.verdicts)) return undefined;
    return answer.verdicts.map((verdict) =>
      verdict === "allow" ? true : verdict === "block" ? false : undefined,
    );
  } finally {
    await dispatcher.destroy();
  }
}
