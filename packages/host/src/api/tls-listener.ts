import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import type { Server as PlainServer } from "node:http";
import { createServer } from "node:https";
import { type AddressInfo, isIP, type Socket } from "node:net";
import { createSecureContext } from "node:tls";
import { LaneproofError, messageOf } from "@laneproof/core";

/** A second listener for the API, the command door and the console, for other machines. It always uses TLS. */
export interface ListenOptions {
  /** How they reach this host, as in `https://lanes.example:8443`. Port 0 picks a free one. */
  readonly url: string;
  /** The local address to listen on. Default: that of the URL's name. */
  readonly address?: string;
  /** The certificate for that name, with its chain, and its key, as PEM. */
  readonly cert: string;
  readonly key: string;
}

export interface TlsListener {
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
}

/** Throws unless the options can give a working TLS listener. */
export function parseListen({ url: text, cert, key }: ListenOptions): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" || url.href !== `${url.origin}/`) {
    throw new LaneproofError(
      "INVALID",
      "Listening beyond loopback needs TLS. Give an address like https://lanes.example:8443, with no path, and a certificate and key for it.",
    );
  }
  try {
    createSecureContext({ cert, key });
    if (!key) throw new Error("There is no key");
    const [leaf, name] = [new X509Certificate(cert), nameOf(url)];
    if ((isIP(name) ? leaf.checkIP(name) : leaf.checkHost(name)) === undefined)
      throw new Error("It is for other names");
    return url;
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `The TLS certificate and key cannot be used (${messageOf(cause)}). Give a PEM certificate for ${nameOf(url)}, and its own key with no passphrase.`,
      { cause },
    );
  }
}

/** Passes requests that come over TLS to the loopback server's handlers. */
export async function listenWithTls(options: ListenOptions, plain: PlainServer): Promise<TlsListener> {
  const url = parseListen(options);
  const server = createServer({ cert: options.cert, key: options.key, minVersion: "TLSv1.2" });
  server.keepAliveTimeout = plain.keepAliveTimeout;
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) =>
    sockets.add(socket.once("close", () => sockets.delete(socket))),
  );
  for (const event of ["request", "upgrade"])
    server.on(event, (...args: unknown[]) => plain.emit(event, ...args));
  const host = options.address ?? nameOf(url);
  try {
    await once(server.listen({ host, port: Number(url.port || 443) }), "listening");
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `${url.origin} cannot be listened on at ${host} (${messageOf(cause)}). Give another port, or --bind one of this machine's addresses.`,
      { cause },
    );
  }
  const { port } = server.address() as AddressInfo;
  url.port = String(port);
  const close = async (): Promise<void> => {
    server.close();
    for (const socket of sockets) socket.destroy();
    await once(server, "close");
  };
  return { url: url.origin, port, close };
}

export function cameOverTls(socket: Socket): boolean {
  return "encrypted" in socket;
}

function nameOf({ hostname }: URL): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}
