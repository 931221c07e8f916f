import type { AddressInfo } from "node:net";
import {
  type AccessRequest,
  callersOf,
  type HostFacts,
  LaneproofError,
  messageOf,
  parseShape,
  parseUniqueJson,
  type Permissions,
} from "@laneproof/core";
import type { Tracer } from "@opentelemetry/api";
import { fastify, type FastifyReply, type FastifyRequest } from "fastify";
import { pastJsonLimits } from "../runtime/json-limits.ts";
import { LIMITS } from "../runtime/limits.ts";
import { digestOf } from "../runtime/token.ts";
import { Trace } from "../runtime/tracing.ts";
import { authorize, lastLeaseOf } from "./access.ts";
import type { Health } from "./answers.ts";
import { CallRate, TooManyCalls } from "./call-rate.ts";
import { callerAs, identify, nameOf, refuseCrossOrigin } from "./caller.ts";
import { COLLECTION_ROUTES } from "./collection-routes.ts";
import { CONSOLE_ROUTES } from "./console-routes.ts";
import { serveConsole } from "./console-site.ts";
import { EFFECT_ROUTES } from "./effect-routes.ts";
import { GRANT_ROUTES } from "./grant-routes.ts";
import { HOST_ROUTES } from "./host-routes.ts";
import { LANE_ROUTES } from "./lane-routes.ts";
import { PEOPLE_ROUTES } from "./people-routes.ts";
import { POLICY_ROUTES } from "./policy-routes.ts";
import { PROBLEM_TYPE, problemOf } from "./problem.ts";
import { serveHostProof } from "./proof-route.ts";
import type { HostServices, Route } from "./route.ts";
import { isHostsUser } from "./same-user.ts";
import { SLOT_ROUTES } from "./slot-routes.ts";
import { SUPERVISOR_ROUTES } from "./supervisor-routes.ts";
import { cameOverTls, type ListenOptions, listenWithTls } from "./tls-listener.ts";
import { TIMELINE_ROUTES } from "./timeline-routes.ts";
import { TOOL_ROUTE } from "./tool-routes.ts";
import { commandDoorUpgrades } from "./upgrade.ts";

export const ROUTES: readonly Route[] = [
  ...LANE_ROUTES,
  ...TIMELINE_ROUTES,
  ...SUPERVISOR_ROUTES,
  ...HOST_ROUTES,
  ...SLOT_ROUTES,
  ...EFFECT_ROUTES,
  ...GRANT_ROUTES,
  ...COLLECTION_ROUTES,
  ...CONSOLE_ROUTES,
  TOOL_ROUTE,
  ...POLICY_ROUTES,
  ...PEOPLE_ROUTES,
];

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
  const { lanes, store, governance } = services;
  const operatorDigest = digestOf(options.token);
  const rate = new CallRate((id) => lanes.find(id) !== undefined);
  const app = fastify({
    bodyLimit: LIMITS.apiBodyBytes,
    forceCloseConnections: true,
    // Its default compilers are slow to load, and it gets no schemas.
    schemaController: {
      compilersFactory: { buildValidator: () => noSchemas, buildSerializer: () => noSchemas },
    },
    frameworkErrors: (error, _request, reply) => void refuse(reply, error),
  });
  // Bodies are JSON whatever their Content-Type, since `curl -d` sends that of a form. No page can call this API.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "string" }, (_request, body, done) => done(null, body));
  app.addHook("onRequest", (request, reply, done) => {
    reply.header("cache-control", "no-store");
    refuseCrossOrigin(request.raw);
    done();
  });
  // What is known of each call so far, for the audit of a refusal.
  const calls = new WeakMap<FastifyRequest, { by: string; call: string; id: string; trace: Trace }>();
  app.setErrorHandler(async (error, request, reply) => {
    const { by = "stranger", call = "(other)", id, trace } = calls.get(request) ?? {};
    const { status, code } = problemOf(error);
    const { refusedCalls } = governance;
    if (error instanceof TooManyCalls) refusedCalls.count(by);
    else if (status < 500)
      await refusedCalls.note(by, { call, code, id: id?.slice(0, 64) || undefined }, trace);
    return refuse(reply, error);
  });
  app.setNotFoundHandler(() => {
    throw new LaneproofError("UNAVAILABLE", "There is no such call. docs/api.md lists them.");
  });
  serveConsole(app, services, parseBody, commandDoorUpgrades(services, rate));
  serveHostProof(app, services);
  app.get("/healthz", async (_request, reply) => {
    const health = await options.health();
    return reply.status(health.browser === "up" && health.store === "up" ? 200 : 503).send(health);
  });

  const handle = (route: Route, request: FastifyRequest, reply: FastifyReply): Promise<unknown> =>
    Trace.from(tracer, request.headers.traceparent).span(route.name, {}, async (trace) => {
      const [id = ""] = Object.values(request.params as Record<string, string>);
      const abandoned = new AbortController();
      reply.raw.once("close", () => reply.raw.writableEnded || abandoned.abort());
      calls.set(request, { by: "stranger", call: route.name, id: "", trace });
      // Local commands find their host by this one call, whatever state its store is in.
      if (route.name !== "host.facts") await services.membership.catchUp();
      const takesPass = callersOf(route.name).includes("any-holder");
      const caller = await identify(request.raw, operatorDigest, services, takesPass);
      if (caller.role !== "stranger") calls.set(request, { by: nameOf(caller), call: route.name, id, trace });
      const { socket } = request.raw;
      rate.count(caller, { name: route.name, id, address: socket.remoteAddress });
      const via = cameOverTls(socket) ? "tls" : "loopback";
      const lookUps = {
        opener: async () => (lanes.find(id) ?? (await store.lanes.find(id)))?.facts.openedBy,
        ownUser: () => isHostsUser(socket),
      };
      const authorizeCall = (asked?: AccessRequest): Promise<Permissions> => {
        const people = governance.inForce.current?.edition.people;
        return authorize({ call: route.name, caller, via, people, laneId: id, request: asked }, lookUps);
      };
      const permissions = await authorizeCall();
      const actingAs = permissions.asLastLease
        ? await lastLeaseOf(callerAs("actor", caller).actor, services, id)
        : caller;
      const query = parseQuery(request.query as Record<string, unknown>);
      const json = parseBody(request.body);
      const door = via === "tls" ? `wss://${request.host}` : `ws://127.0.0.1:${socket.localPort}`;
      reply.status(route.schema.status ?? 200);
      return route.handle({
        caller: actingAs,
        permissions,
        authorize: authorizeCall,
        authorization: request.headers.authorization ?? "",
        socket,
        id,
        query,
        body: route.schema.body ? parseShape(route.schema.body, json, "The body") : json,
        trace,
        services,
        host: options.facts,
        cdpUrl: (token) => `${door}/cdp/${token}`,
        abandoned: abandoned.signal,
      });
    });
  // Fastify gets no schemas: it would compile them all at start, validate before authentication, and drop or coerce fields.
  for (const route of ROUTES)
    app.route({ method: route.method, url: route.url, handler: handle.bind(undefined, route) });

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

function noSchemas(): never {
  throw new Error("A route was given a schema for Fastify.");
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
