import { once } from "node:events";
import { Agent, type IncomingMessage, request as plainRequest } from "node:http";
import { Agent as TlsAgent, request as tlsRequest } from "node:https";
import { json } from "node:stream/consumers";
import { isErrorCode, LaneproofError } from "@laneproof/core";
import { provenConnections } from "../runtime/host-proof.ts";

export const CALL_MS = 120_000;
/** An idle connection is closed well before the host would close it. */
const REUSE = { keepAlive: true, timeout: 4000 };
const AGENTS = { plain: new Agent(REUSE), tls: new TlsAgent(REUSE) };
const PROVEN = new WeakMap<HostClientOptions, Agent>();

export interface HostClientOptions {
  readonly url: string;
  /** The operator's token, a lease's, or an actor's or a person's credential. */
  readonly token: string;
  /** A W3C `traceparent`. The host's spans join that trace. */
  readonly traceparent?: string;
  /** An actor's or a person's credential. Over plain HTTP, nothing is sent until the host has shown that it knows it. */
  readonly hostMustKnow?: string;
}

/** The host did not answer. Whether it carried the call out is unknown. */
export class HostUnreachable extends LaneproofError {
  /** Nothing listens at its address. */
  readonly refused: boolean;

  constructor(url: string, cause: unknown) {
    const code = String((cause as { code?: unknown } | undefined)?.code);
    super(
      "UNAVAILABLE",
      /CERT|LEAF_SIGNATURE/.test(code)
        ? `The certificate of the host at ${url} is not trusted (${code}). Check its name and dates, and give a private authority with NODE_EXTRA_CA_CERTS.`
        : `The host at ${url} did not answer. Check that it is running, then look before you repeat the call.`,
      { cause },
    );
    this.refused = code === "ECONNREFUSED";
  }
}

/** A POST if there is a body, and a GET if there is none. Not with `fetch`, which costs a command 0.3 s to load on Node 20. */
export async function callHost<Answer>(
  options: HostClientOptions,
  path: string,
  body?: object,
  timeoutMs = CALL_MS,
  signal?: AbortSignal,
): Promise<Answer> {
  const { url, token, traceparent } = options;
  const headers = {
    authorization: `Bearer ${token}`,
    ...(traceparent !== undefined && { traceparent }),
    ...(body && { "content-type": "application/json" }),
  };
  const text = body && JSON.stringify(body);
  let response: IncomingMessage;
  let answer: { code?: unknown; detail?: unknown; details?: LaneproofError["details"] };
  // On Node 20, an `AbortSignal.timeout` that only `AbortSignal.any` holds is collected, and never fires.
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs).unref();
  try {
    const target = new URL(path, url);
    const request = (target.protocol === "https:" ? tlsRequest : plainRequest)(target, {
      method: body ? "POST" : "GET",
      headers,
      agent: agentFor(options, target),
      signal: signal ? AbortSignal.any([late.signal, signal]) : late.signal,
    });
    // A later failure also ends the response, and is thrown from there.
    request.on("error", () => undefined).end(text);
    [response] = (await once(request, "response")) as [IncomingMessage];
    answer = (await json(response)) as typeof answer;
  } catch (cause) {
    signal?.throwIfAborted();
    throw cause instanceof LaneproofError ? cause : new HostUnreachable(url, cause);
  } finally {
    clearTimeout(timer);
  }
  const { statusCode: status = 0 } = response;
  if (status < 300) return answer as Answer;
  throw new LaneproofError(isErrorCode(answer.code) ? answer.code : "INTERNAL", String(answer.detail), {
    status,
    details: answer.details,
  });
}

function agentFor(options: HostClientOptions, { protocol, port }: URL): Agent {
  if (protocol === "https:") return AGENTS.tls;
  if (options.hostMustKnow === undefined) return AGENTS.plain;
  const agent = PROVEN.get(options) ?? provenConnections(Number(port || 80), options.hostMustKnow, REUSE);
  PROVEN.set(options, agent);
  return agent;
}
