import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import tls from "node:tls";
import {
  decideEgress,
  hasOrigin,
  mayBePrivate,
  parseDeclaration,
  parseRequest,
  type ReadFailure,
} from "@laneproof/core";
import { generate } from "selfsigned";
import { onTestFinished } from "vitest";
import type { DoorRequest, Outcome, Permit } from "../http/request.ts";
import { type NetworkDoor, openNetworkDoor } from "./door.ts";
import type { Gate } from "./gate.ts";
import { createDoorIdentity } from "./identity.ts";
import type { UpstreamOptions } from "./route.ts";

export const identity = createDoorIdentity();
export const doorCertificate = await identity.certificate();
export const siteKeys = await generate([{ name: "commonName", value: "site.test" }], {
  keyType: "ec",
  algorithm: "sha256",
  extensions: [
    { name: "basicConstraints", cA: true },
    {
      name: "subjectAltName",
      altNames: [
        { type: 2, value: "site.test" },
        { type: 2, value: "localhost" },
        { type: 7, ip: "127.0.0.1" },
      ],
    },
  ],
});

export const PROTOCOLS = ["http", "https", "h2"] as const;
export type Protocol = (typeof PROTOCOLS)[number];
export type Handler = (request: http.IncomingMessage, response: http.ServerResponse) => unknown;

export async function listen(server: net.Server) {
  const sockets: net.Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: (server.address() as net.AddressInfo).port, sockets };
}

/** A server that notes every connection and request that reaches it. */
export async function startSite(
  protocol: Protocol,
  handler: Handler = (_request, response) => response.end("ok"),
) {
  const options = { key: siteKeys.private, cert: siteKeys.cert, maxHeaderSize: 200_000, keepAliveTimeout: 0 };
  const server: net.Server =
    protocol === "h2"
      ? http2.createSecureServer({
          ...options,
          allowHTTP1: true,
          maxSendHeaderBlockLength: 400_000,
          settings: { maxHeaderListSize: 200_000 },
        })
      : protocol === "https"
        ? https.createServer(options)
        : http.createServer(options);
  const arrived: string[] = [];
  server.on("request", (request, response) => {
    arrived.push(`${request.method} ${request.url}`);
    handler(request, response);
  });
  const { port, sockets } = await listen(server);
  return {
    server,
    port,
    sockets,
    arrived,
    origin: `${protocol === "http" ? "http" : "https"}://site.test:${port}`,
  };
}

interface DoorSetup {
  effects?: "none" | "allow";
  upstream?: Partial<UpstreamOptions>;
  effectDeadlineMs?: number;
  beforeAdmit?: (request: DoorRequest) => unknown;
  permit?: Partial<Permit>;
}

/** A door whose gate is core's egress rule, and for which every name is loopback. */
export async function startDoor(allow: string[], setup: DoorSetup = {}) {
  const terms = parseDeclaration({ name: "test", owner: "test", allow, effects: setup.effects ?? "allow" });
  const seen = {
    asked: [] as DoorRequest[],
    outcomes: [] as Outcome[],
    refusals: [] as Error[],
    failures: [] as ReadFailure[],
    lookups: [] as string[],
  };
  const gate: Gate = {
    async admit(request) {
      seen.asked.push(request);
      await setup.beforeAdmit?.(request);
      const decision = decideEgress(terms, parseRequest(request));
      if (decision.kind === "refused") throw decision.refusal;
      const ended = async (outcome: Outcome) => void seen.outcomes.push(outcome);
      return {
        kind: decision.kind,
        mayBePrivate: mayBePrivate(decision.match),
        leaving() {},
        ended,
        ...setup.permit,
      };
    },
    documentsOf: (url) => (hasOrigin(terms.allow, url.href) ? "any" : "sandboxed"),
    refused: (_request, refusal) => void seen.refusals.push(refusal),
    failed: (_request, failure) => void seen.failures.push(failure),
  };
  const resolve = async (name: string) => {
    seen.lookups.push(name);
    return ["127.0.0.1"];
  };
  const upstream = { ca: [siteKeys.cert], resolve, isOwnPort: () => false, ...setup.upstream };
  const door = await openNetworkDoor({ identity, gate, upstream, effectDeadlineMs: setup.effectDeadlineMs });
  onTestFinished(() => door.close());
  return { ...door, ...seen };
}

export function passwordOf({ access }: NetworkDoor) {
  return { "proxy-authorization": `Basic ${btoa(`${access.username}:${access.password}`)}` };
}

export async function tunnel(door: NetworkDoor, url: URL, protocol = "http/1.1"): Promise<net.Socket> {
  const request = http.request({
    host: "127.0.0.1",
    port: door.port,
    method: "CONNECT",
    path: url.host,
    headers: passwordOf(door),
    agent: false,
  });
  const [, socket] = await once(request.end(), "connect");
  if (!/^(https|wss):/.test(url.protocol)) return socket;
  const secured = tls.connect({
    socket,
    ca: doorCertificate,
    checkServerIdentity: () => undefined,
    ALPNProtocols: [protocol, "http/1.1"],
  });
  await once(secured, "secureConnect");
  return secured;
}

interface Call {
  method?: string;
  headers?: Record<string, string>;
}

/** Begins a request the way Chromium does: in a tunnel for https, by the protocol that the door chooses, and a whole URL for http. */
export async function begin(door: NetworkDoor, address: string, { method = "GET", headers = {} }: Call = {}) {
  const url = new URL(address);
  const socket = url.protocol === "http:" ? undefined : ((await tunnel(door, url, "h2")) as tls.TLSSocket);
  const path = address.slice(url.origin.length) || "/";
  if (socket?.alpnProtocol !== "h2") {
    const upload = http.request({
      host: "127.0.0.1",
      port: door.port,
      method,
      ...(socket
        ? { path, createConnection: () => socket }
        : { path: address, agent: new http.Agent({ keepAlive: true }) }),
      maxHeaderSize: 200_000,
      headers: { host: url.host, connection: "keep-alive", ...passwordOf(door), ...headers },
    });
    const head = once(upload, "response").then(([body]) => ({
      status: body.statusCode,
      headers: body.headers,
      body,
    }));
    head.catch(() => {});
    return { upload: upload.on("error", () => {}), head, giveUp: () => void upload.destroy() };
  }
  const session = http2.connect(url, {
    createConnection: () => socket,
    maxHeaderListPairs: 1000,
    maxSendHeaderBlockLength: 400_000,
    settings: { maxHeaderListSize: 200_000 },
  });
  await once(
    session.on("error", () => {}),
    "localSettings",
  );
  const cancel = new AbortController();
  const upload = session.request({ ":method": method, ":path": path, ...headers }, { signal: cancel.signal });
  const head = once(upload, "response").then(([found]) => ({
    status: found[":status"],
    headers: found,
    body: upload,
  }));
  head.catch(() => {});
  return { upload: upload.on("error", () => {}), head, giveUp: () => cancel.abort() };
}

export async function call(
  door: NetworkDoor,
  address: string,
  options: Call & { body?: string | Buffer } = {},
) {
  const { upload, head } = await begin(door, address, options);
  upload.end(options.body);
  const { status, headers, body } = await head;
  const bytes = await buffer(body);
  return { status, headers, bytes, text: bytes.toString(), code: headers["laneproof-code"] };
}

/** How Node's clients report what Chromium takes for a network error. */
export const NETWORK_ERROR = /^Parse Error|NGHTTP2_INTERNAL_ERROR/;

export function post(door: NetworkDoor, address: string, body: string | Buffer = "change") {
  return call(door, address, { method: "POST", body, headers: { "content-length": String(body.length) } });
}

export function deferred<T = void>() {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
