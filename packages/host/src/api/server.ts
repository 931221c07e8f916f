import type { AddressInfo } from "node:net";
import { type HostFacts, LaneproofError, messageOf, parseUniqueJson } from "@laneproof/core";
import type { Tracer } from "@opentelemetry/api";
import { fastify, type FastifyReply, type FastifyRequest } from "fastify";
import { pastJsonLimits } from "../runtime/json-limits.ts";
import { LIMITS } from "../runtime/limits.ts";
import { digestOf } from "../runtime/token.ts";
import { Trace } from "../runtime/tracing.ts";
import { admitCaller } from "./access.ts";
import type { Health } from "./answers.ts";
import { CallRate, TooManyCalls } from "./call-rate.ts";
import { identify, nameOf, refuseForeign } from "./caller.ts";
import { COLLECTION_ROUTES } from "./collection-routes.ts";
import { CONSOLE_ROUTES } from "./console-routes.ts";
import { serveConsole } from "./console-site.ts";
import { EFFECT_ROUTES } from "./effect-routes.ts";
import { HOST_ROUTES } from "./host-routes.ts";
import { LANE_ROUTES } from "./lane-routes.ts";
import { POLICY_ROUTES } from "./policy-routes.ts";
import { PROBLEM_TYPE, problemOf } from "./problem.ts";
import { serveHostProof } from "./proof-route.ts";
import type { HostServices, Route } from "./route.ts";
import { isHostsUser } from "./same-user.ts";
import { SLOT_ROUTES } from "./slot-routes.ts";
import { SUPERVISOR_ROUTES } from "./supervisor-routes.ts";
import { cameOverTls, type ListenOptions, listenWithTls } from "./tls-listener.ts";
import { TOOL_ROUTES } from "./tool-routes.ts";
import { cdpPath, commandDoorEntrance } from "./upgrade.ts";

export const ROUTES = [
  ...LANE_ROUTES,
  ...SUPERVISOR_ROUTES,
  ...HOST_ROUTES,
  ...SLOT_ROUTES,
  ...EFFECT_ROUTES,
  ...COLLECTION_ROUTES,
  ...CONSOLE_ROUTES,
  ...TOOL_ROUTES,
  ...POLICY_ROUTES,
] as const satisfies readonly Route[];

export interface Api {
  readonly url: string;
  readonly tlsUrl: string | undefined;
  readonly ports: readonly number[];
  close(): Promise<void>;
}

/** Serves the HTTP API and the command door on 127.0.0.1, and with `listen` also over TLS. */
export async function serveApi(options: {
  port: number;
  listen?: ListenOptions | undefined;
  token: string;
  services: HostServices;
  tracer: Tracer;
  facts: HostFacts;
  health: () => Promise<Health>;
}): Promise<Api> {
  const { services, tracer } = options;
  const { lanes } = services;
  const operatorDigest = digestOf(options.token);
  const rate = new CallRate((id) => lanes.find(id) !== undefined);
  const app = fastify({
    bodyLimit: LIMITS.apiBodyBytes,
    forceCloseConnections: true,
    frameworkErrors: (error, _request, reply) => void refuse(reply, error),
  });
  // Bodies are JSON whatever their label says, as `curl -d` labels them a form. No page can call this API.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "string" }, (_request, body, done) => done(null, body));
  app.addHook("onRequest", (request, reply, done) => {
    reply.header("cache-control", "no-store");
    refuseForeign(request.raw);
    done();
  });
  // What is known of each call so far, for the audit of a refusal.
  const calls = new WeakMap<FastifyRequest, { by: string; call: string; id: string; trace: Trace }>();
  app.setErrorHandler(async (error, request, reply) => {
    const { by = "stranger", call = "(other)", id, trace } = calls.get(request) ?? {};
    const { status, code } = problemOf(error);
    const { refusedCalls } = services.governance;
    if (error instanceof TooManyCalls) refusedCalls.count(by);
    else if (status < 500)
      await refusedCalls.note(by, { call, code, id: id?.slice(0, 64) || undefined }, trace);
    return refuse(reply, error);
  });
  app.setNotFoundHandler(() => {
    throw new LaneproofError("UNAVAILABLE", "There is no such call. docs/api.md lists them.");
  });
  serveConsole(app, services, parseBody, commandDoorEntrance(services, rate));
  serveHostProof(app, services);
  app.get("/healthz", async (_request, reply) => {
    const health = await options.health();
    return reply.status(health.browser === "up" && health.store === "up" ? 200 : 503).send(health);
  });

  const handle = (route: Route, request: FastifyRequest, reply: FastifyReply): Promise<object> =>
    Trace.from(tracer, request.headers.traceparent).span(route.name, {}, async (trace) => {
      const { id = "" } = request.params as { id?: string };
      const abandoned = new AbortController();
      reply.raw.once("close", () => reply.raw.writableEnded || abandoned.abort());
      calls.set(request, { by: "stranger", call: route.name, id: "", trace });
      // Local commands find their host by this one call, whatever state its store is in.
      if (route.name !== "host.facts") await services.membership.catchUp();
      const shown = await identify(request.raw, operatorDigest, services, route.who === "holder");
      if (shown.role !== "stranger") calls.set(request, { by: nameOf(shown), call: route.name, id, trace });
      rate.count(shown, { name: route.name, id, address: request.socket.remoteAddress });
      const caller = await admitCaller(shown, route.who, services, id);
      const remote = cameOverTls(request.raw);
      const door = remote ? `wss://${request.host}` : `ws://127.0.0.1:${request.socket.localPort}`;
      const cdpUrl = (token: string): string => `${door}${cdpPath(token)}`;
      const query = parseQuery(request.query as Record<string, unknown>);
      reply.status(route.status ?? 200);
      return route.answer({
        caller,
        authorization: request.headers.authorization ?? "",
        remote,
        fromOwnUser: () => isHostsUser(request.raw.socket),
        socket: request.raw.socket,
        id,
        query,
        body: parseBody(request.body),
        trace,
        lanes,
        services,
        host: options.facts,
        cdpUrl,
        abandoned: abandoned.signal,
      });
    });
  for (const route of ROUTES)
    app.route({
      method: route.method,
      url: route.path,
      handler: (request, reply) => handle(route, request, reply),
    });

  try {
    await app.listen({ host: "127.0.0.1", port: options.port });
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `Port ${options.port} cannot be used (${messageOf(cause)}). Give another --port, or 0 for a free one.`,
      { cause },
    );
  }
  const { port } = app.server.address() as AddressInfo;
  const tls =
    options.listen &&
    (await listenWithTls(options.listen, app.server).catch(async (error: unknown) => {
      await app.close();
      throw error;
    }));
  return {
    url: `http://127.0.0.1:${port}`,
    tlsUrl: tls?.url,
    ports: tls ? [port, tls.port] : [port],
    close: () => app.close().finally(() => tls?.close()),
  };
}

function parseBody(text: unknown): unknown {
  const excess = typeof text === "string" ? pastJsonLimits(Buffer.from(text)) : undefined;
  if (excess) throw excess.refusal;
  try {
    return typeof text === "string" && text !== "" ? parseUniqueJson(text, "The body") : {};
  } catch (error) {
    if (error instanceof LaneproofError) throw error;
    throw new LaneproofError(
      "INVALID",
      "The body is not JSON. Send an object, with double quotes around its keys and texts.",
    );
  }
}

function parseQuery(query: Record<string, unknown>): Record<string, unknown> {
  const repeated = Object.keys(query).find((name) => Array.isArray(query[name]));
  if (repeated === undefined) return query;
  const message = `The query is not valid: ${JSON.stringify(repeated.slice(0, 80))} is a duplicate, so keep only one.`;
  throw new LaneproofError("INVALID", message);
}

function refuse(reply: FastifyReply, error: unknown): FastifyReply {
  const problem = problemOf(error);
  if (error instanceof TooManyCalls) reply.header("retry-after", "1");
  if (problem.status === 401) reply.header("www-authenticate", "Bearer");
  return reply.status(problem.status).type(PROBLEM_TYPE).send(JSON.stringify(problem));
}
