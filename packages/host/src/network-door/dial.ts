import type { X509Certificate } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { hostOf, isPublicAddress, mayFetchIssuer, messageOf, portOf } from "@laneproof/core";
import { ignore, onAbort, type Signal, unlessAborted } from "../runtime/signals.ts";
import { downloadIssuers } from "./tls/issuer-download.ts";
import type { LaneTls } from "./tls/lane-tls.ts";
import { askForTunnel } from "./proxy-tunnel.ts";
import { addressesOf, type Destination, interfaces, planRoute, type UpstreamOptions } from "./route.ts";
import type { DialedSocket } from "./connection/server-connection.ts";
import type { ProxySettings, UpstreamProxy } from "./connection/upstream-proxy.ts";

const CONNECT_DEADLINE_MS = 30_000;
const ISSUER_DEADLINE_MS = 10_000;
/** Node abandons an address when it tries the next, and its default of 250 ms is too short for distant servers. */
const NEXT_ADDRESS_MS = 1000;
const TCP_KEEP_ALIVE_MS = 45_000;

/** One attempt to connect. `signal` ends the sockets that it has opened. */
interface Attempt {
  readonly options: UpstreamOptions;
  readonly proxies: ProxySettings;
  readonly tls: LaneTls;
  readonly signal: AbortSignal;
}

/** Rejects with a `LaneproofError` for a refusal, and with any other error for a failure. */
export function dial(
  destination: Destination,
  options: UpstreamOptions,
  proxies: ProxySettings,
  tls: LaneTls,
  closed: Signal,
): Promise<DialedSocket> {
  return attempting(CONNECT_DEADLINE_MS, closed, (signal) =>
    open(destination, { options, proxies, tls, signal }),
  );
}

async function attempting<T>(
  ms: number,
  closed: Signal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const attempt = new AbortController();
  // Each socket of an attempt listens, and a download may be redirected.
  setMaxListeners(0, attempt.signal);
  const forget = onAbort(closed, () => attempt.abort(closed.reason));
  const deadline = setTimeout(() => attempt.abort(new Error(`no connection within ${ms / 1000} s`)), ms);
  try {
    return await unlessAborted(work(attempt.signal), attempt.signal);
  } catch (error) {
    attempt.abort(error);
    throw error;
  } finally {
    clearTimeout(deadline);
    forget();
  }
}

async function open(destination: Destination, attempt: Attempt): Promise<DialedSocket> {
  const { origin, upgrade, http1Only } = destination;
  const { options, proxies, tls, signal } = attempt;
  const route = await planRoute(destination, options, proxies);
  if (route.kind === "forward") {
    return { socket: await reachProxy(route.proxy, attempt), protocol: "http/1.1", forwarder: route.proxy };
  }
  const plain = (): Promise<Socket> =>
    route.kind === "direct"
      ? reach(route.addresses, portOf(origin), attempt)
      : tunnel(route.proxy, route.hosts, portOf(origin), attempt);
  if (origin.protocol === "http:") return { socket: await plain(), protocol: "http/1.1" };
  const socket = await tls.secure({
    url: origin,
    role: "server",
    protocols: upgrade || http1Only ? ["http/1.1"] : ["h2", "http/1.1"],
    signal,
    connect: plain,
    fetch: (url) => fetchIssuers(url, route.kind === "direct" ? route.addresses : route.hosts, attempt),
  });
  return { socket, protocol: socket.alpnProtocol === "h2" ? "h2" : "http/1.1" };
}

/** Downloads what the certificate of a server at `hosts` names as its issuer. A failure or a refusal gives nothing. */
function fetchIssuers(url: string, hosts: readonly string[], attempt: Attempt): Promise<X509Certificate[]> {
  const { options } = attempt;
  const lookUp = (host: string): Promise<string[]> => addressesOf(host, options.resolve);
  return attempting(ISSUER_DEADLINE_MS, attempt.signal, async (signal) => {
    const server = (await Promise.all(hosts.map(lookUp)).catch(() => [])).flat();
    return downloadIssuers(url, async (origin) => {
      if (options.denies?.(origin)) throw new Error("the lane denies it");
      const addresses = await lookUp(hostOf(origin));
      if (!addresses.every((one) => mayFetchIssuer(server, one, interfaces())))
        throw new Error("it lies further inwards than the server");
      // The route takes these addresses, and looks nothing up again. A proxy is given a name only for an intranet's.
      const resolve = (name: string): Promise<string[]> =>
        name === hostOf(origin) ? Promise.resolve(addresses) : lookUp(name);
      const mayBePrivate = !addresses.every(isPublicAddress);
      return open(
        { origin, mayBePrivate, upgrade: false },
        { ...attempt, options: { ...options, resolve }, signal },
      );
    });
  }).catch(() => []);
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

async function reachProxy({ url }: UpstreamProxy, attempt: Attempt): Promise<Socket> {
  const plain = (): Promise<Socket> =>
    addressesOf(hostOf(url), attempt.options.resolve)
      .then((addresses) => reach(addresses, portOf(url), attempt))
      .catch((cause: unknown) => {
        throw new Error(`the upstream proxy ${url.origin} is out of reach: ${messageOf(cause)}`, { cause });
      });
  if (url.protocol === "http:") return plain();
  const { tls, signal } = attempt;
  // A download of its issuer would need the proxy itself.
  const fetch = (): Promise<never[]> => Promise.resolve([]);
  return tls.secure({ url, role: "proxy", protocols: ["http/1.1"], signal, connect: plain, fetch });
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
    status = await askForTunnel(socket, proxy, authority);
    if (status >= 200 && status < 300) return socket;
    socket.destroy();
  }
  const hint = status === 407 ? "; check the credentials in HTTPS_PROXY or HTTP_PROXY" : "";
  throw new Error(`the upstream proxy ${proxy.url.origin} answered ${status}${hint}`);
}
