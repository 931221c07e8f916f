import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import { hostOf, LaneproofError, messageOf, portOf } from "@laneproof/core";
import { Client } from "undici";
import { ignore, onAbort, type Signal, unlessAborted } from "../runtime/signals.ts";
import { trusting } from "./certificates.ts";
import { addressesOf, type Destination, planRoute, type UpstreamOptions } from "./route.ts";
import type { ProxySettings, UpstreamProxy } from "./upstream-proxy.ts";

const CONNECT_DEADLINE_MS = 30_000;
/** Node abandons an address when it tries the next, and its default of 250 ms is too short for distant servers. */
const NEXT_ADDRESS_MS = 1000;
const TCP_KEEP_ALIVE_MS = 45_000;

/** An open, verified connection on which nothing of any request has been written. */
export interface DialedSocket {
  readonly socket: Socket;
  readonly protocol: "http/1.1" | "h2";
  /** Set if the other end is a forward proxy, which takes absolute URLs. */
  readonly forwarder?: UpstreamProxy;
}

/** One attempt to connect. `signal` ends the sockets that it has opened. */
interface Attempt {
  readonly options: UpstreamOptions;
  readonly signal: AbortSignal;
}

/** Rejects with a `LaneproofError` for a refusal, and with any other error for a failure. */
export async function dial(
  destination: Destination,
  options: UpstreamOptions,
  proxies: ProxySettings,
  closed: Signal,
): Promise<DialedSocket> {
  const attempt = new AbortController();
  const forget = onAbort(closed, () => attempt.abort(closed.reason));
  const deadline = setTimeout(
    () => attempt.abort(new Error(`no connection within ${CONNECT_DEADLINE_MS / 1000} s`)),
    CONNECT_DEADLINE_MS,
  );
  try {
    const { signal } = attempt;
    return await unlessAborted(open(destination, proxies, { options, signal }), signal);
  } catch (error) {
    attempt.abort(error);
    throw error;
  } finally {
    clearTimeout(deadline);
    forget();
  }
}

async function open(
  destination: Destination,
  proxies: ProxySettings,
  attempt: Attempt,
): Promise<DialedSocket> {
  const { origin, upgrade } = destination;
  const route = await planRoute(destination, attempt.options, proxies);
  if (route.kind === "forward") {
    return { socket: await reachProxy(route.proxy, attempt), protocol: "http/1.1", forwarder: route.proxy };
  }
  const socket =
    route.kind === "direct"
      ? await reach(route.addresses, portOf(origin), attempt)
      : await tunnel(route.proxy, route.hosts, portOf(origin), attempt);
  if (origin.protocol === "http:") return { socket, protocol: "http/1.1" };
  const secured = await secure(
    socket,
    origin,
    upgrade || destination.http1Only ? ["http/1.1"] : ["h2", "http/1.1"],
    attempt,
  );
  return { socket: secured, protocol: secured.alpnProtocol === "h2" ? "h2" : "http/1.1" };
}

async function reach(addresses: readonly string[], port: number, { signal }: Attempt): Promise<Socket> {
  signal.throwIfAborted();
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    // Node tries several addresses only for a host name. This one never reaches DNS: `lookup` gives the checked addresses.
    host: "judged.invalid",
    lookup: (_name, _options, answer) => process.nextTick(answer, null, found),
    port,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: NEXT_ADDRESS_MS,
  }).on("error", ignore);
  onAbort(signal, () => socket.destroy());
  await once(socket, "connect", { signal }).catch((error: unknown) => {
    throw error instanceof AggregateError ? error.errors[0] : error;
  });
  return socket.setNoDelay(true).setKeepAlive(true, TCP_KEEP_ALIVE_MS);
}

async function secure(socket: Socket, url: URL, protocols: string[], attempt: Attempt): Promise<TLSSocket> {
  const host = hostOf(url);
  const secured = connectTls({
    socket,
    host,
    servername: isIP(host) === 0 ? host.replace(/\.$/, "") : "",
    ALPNProtocols: protocols,
    secureContext: trusting(attempt.options),
    // Spelled out, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
    rejectUnauthorized: true,
  }).on("error", ignore);
  try {
    await once(secured, "secureConnect", { signal: attempt.signal });
    return secured;
  } catch (cause) {
    if (!secured.authorizationError) throw cause;
    const message = `The certificate of ${url.origin} is not trusted: ${messageOf(cause).trim()} (${String(secured.authorizationError)}). Nothing was sent. If a private authority issued it, the operator can trust that with --ca.`;
    throw new LaneproofError("UPSTREAM_FAILED", message, { cause });
  }
}

async function reachProxy({ url }: UpstreamProxy, attempt: Attempt): Promise<Socket> {
  const socket = await addressesOf(hostOf(url), attempt.options.resolve)
    .then((addresses) => reach(addresses, portOf(url), attempt))
    .catch((cause: unknown) => {
      throw new Error(`the upstream proxy ${url.origin} is out of reach: ${messageOf(cause)}`, { cause });
    });
  return url.protocol === "https:" ? secure(socket, url, ["http/1.1"], attempt) : socket;
}

async function tunnel(
  proxy: UpstreamProxy,
  hosts: readonly string[],
  port: number,
  attempt: Attempt,
): Promise<Socket> {
  let status = 0;
  for (const host of hosts) {
    const socket = await reachProxy(proxy, attempt);
    const authority = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
    const client = clientOn(socket);
    const headers = { ...proxy.headers, host: authority };
    try {
      ({ statusCode: status } = await client.connect({ path: authority, headers }));
    } finally {
      client.destroy().catch(ignore);
    }
    if (status >= 200 && status < 300) return socket;
    socket.destroy();
  }
  const hint = status === 407 ? "; check the credentials in HTTPS_PROXY or HTTP_PROXY" : "";
  throw new Error(`the upstream proxy ${proxy.url.origin} answered ${status}${hint}`);
}

/** An undici client that has this one socket and can never get another, so it cannot send anything twice. */
export function clientOn(socket: Socket, options: Client.Options = {}): Client {
  let used = false;
  // The socket is already secured, and each request names its own host.
  return new Client("http://connected.invalid", {
    ...options,
    connect: (_target, connected) => {
      const gone = used || socket.destroyed;
      used = true;
      queueMicrotask(() =>
        gone ? connected(new Error("the connection closed"), null) : connected(null, socket),
      );
    },
  });
}
