import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
  STATUS_CODES,
} from "node:http";
import { constants, createServer as createHttp2Server, type ServerHttp2Session } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import type { Readable } from "node:stream";
import { createServer as createTlsServer, type Server as TlsServer, type TLSSocket } from "node:tls";
import { MAX_HEADER_BYTES, MAX_HEADER_LINES } from "../http/headers.ts";
import { ignore } from "../runtime/signals.ts";
import { BrowserProtocols, type Protocol } from "./browser-protocols.ts";
import { type Downstream, http1Downstream, http2Downstream, upgradeDownstream } from "./downstream.ts";
import type { DoorIdentity } from "./identity.ts";
import { CHALLENGE, type DoorPassword } from "./password.ts";
import { onSilentEnd } from "./silent-end.ts";
import { parseAuthority } from "./target.ts";

const TLS_HANDSHAKE_RECORD = 0x16;
/** The second is for a method that Node's parser knows only from RTSP, such as `FLUSH`. */
const UNKNOWN_METHOD: ReadonlySet<unknown> = new Set(["HPE_INVALID_METHOD", "HPE_INVALID_CONSTANT"]);
/** As many as Chromium will open. Streams and long polls each hold one. */
const MAX_STREAMS = 256;

/** The HTTP proxy that a lane's browser uses. It accepts every authenticated CONNECT, and passes on each request inside. */
export class Listener {
  readonly #identity: DoorIdentity;
  readonly #password: DoorPassword;
  readonly #onRequest: (downstream: Downstream) => void;
  readonly #http: Server;
  readonly #tls = new Map<Protocol, Promise<TlsServer>>();
  readonly #protocols = new BrowserProtocols();
  readonly #sockets = new Set<Socket>();
  /** The answer to the latest request on each HTTP/1.1 connection. */
  readonly #latest = new WeakMap<Socket, ServerResponse>();
  /** The origin of each tunnel, by the browser's address and port, which a TLS socket shares with the one that it wraps. */
  readonly #tunnels = new Map<string, URL>();

  constructor(identity: DoorIdentity, password: DoorPassword, onRequest: (downstream: Downstream) => void) {
    this.#identity = identity;
    this.#password = password;
    this.#onRequest = onRequest;
    // No time-outs: if the door closed a connection under a request, Chromium would send that request again.
    this.#http = createServer({
      maxHeaderSize: MAX_HEADER_BYTES,
      requestTimeout: 0,
      headersTimeout: 0,
      keepAliveTimeout: 0,
    })
      .on("connection", (socket) => this.#track(socket))
      .on("connect", (request, _socket, head) => {
        this.#latest.delete(request.socket);
        if (this.#admits(request)) this.#openTunnel(request, head);
      })
      .on("request", (request, response) => {
        if (!this.#admits(request)) return;
        this.#follow(request.socket, response);
        const tunnel = this.#tunnelOf(request.socket);
        const spoken = (protocol: Protocol | undefined): void =>
          tunnel && this.#protocols.heard(tunnel, protocol);
        onRequest(http1Downstream(request, response, tunnel, spoken));
      })
      .on("clientError", (error: NodeJS.ErrnoException, socket) =>
        this.#refuseUnread(error, socket as Socket),
      )
      .on("upgrade", (request, socket, head) => {
        if (!this.#admits(request)) return;
        this.#latest.delete(request.socket);
        socket.unshift(head);
        onRequest(upgradeDownstream(request, socket, this.#tunnelOf(request.socket)));
      });
    // Node would drop every header after the 1,000th, and the browser's own come last. Their size stays limited.
    this.#http.maxHeadersCount = 0;
  }

  async listen(): Promise<number> {
    await once(this.#http.listen(0, "127.0.0.1"), "listening");
    this.#http.on("error", ignore);
    return (this.#http.address() as AddressInfo).port;
  }

  /** Loads the key now, and not at the first tunnel. */
  prepare(): void {
    this.#tlsServer("h2").catch(ignore);
  }

  /** The port closes first, so that Chromium cannot retry the requests that it loses. */
  close(): void {
    this.#http.close();
    for (const socket of [...this.#sockets].reverse()) socket.destroy();
  }

  /** Answers 407 to a request without the proxy password. The gate never sees it. */
  #admits(request: IncomingMessage): boolean {
    const { socket } = request;
    if (this.#tunnelOf(socket) !== undefined || this.#password.isShownBy(request)) return true;
    const head = `Proxy-Authenticate: ${CHALLENGE}\r\nContent-Length: 0\r\nConnection: close`;
    socket.end(`HTTP/1.1 407 Proxy Authentication Required\r\n${head}\r\n\r\n`, () => socket.destroy());
    return false;
  }

  /**
   * An early answer ends only with its upload, but the browser uses the connection again once it has the stated length. Node
   * would keep the next answer waiting, and if the connection then closed, Chromium would send that request again.
   */
  #follow(socket: Socket, response: ServerResponse): void {
    const earlier = this.#latest.get(socket);
    this.#latest.set(socket, response);
    if (earlier?.headersSent && !earlier.writableEnded && !earlier.chunkedEncoding)
      earlier.once("unpipe", (body: Readable) => body.resume()).end();
  }

  /** Node's `closeIdleConnections` would also cut off an answer whose last bytes wait for a slow page. */
  #closeIdle({ origin }: URL, except: Socket): void {
    for (const socket of this.#sockets) {
      const latest = this.#latest.get(socket);
      const isIdle = socket !== except && latest?.writableFinished && latest.req.complete;
      if (isIdle && this.#tunnelOf(socket)?.origin === origin) socket.destroy();
    }
  }

  /** Node's HTTP/1.1 parser knows a fixed list of methods. After a 421, Chromium asks again on another connection. */
  #refuseUnread({ code }: NodeJS.ErrnoException, socket: Socket): void {
    const tunnel = this.#tunnelOf(socket);
    const needsHttp2 = UNKNOWN_METHOD.has(code) && tunnel?.protocol === "https:";
    if (!code?.startsWith("HPE_") || code === "HPE_INVALID_EOF_STATE") return void socket.destroy();
    if (needsHttp2) {
      this.#protocols.keepHttp2(tunnel);
      this.#closeIdle(tunnel, socket);
    }
    const status = needsHttp2 ? 421 : code === "HPE_HEADER_OVERFLOW" ? 431 : 400;
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () =>
      socket.destroy(),
    );
  }

  #track(socket: Socket): void {
    if (this.#sockets.has(socket)) return;
    this.#sockets.add(socket);
    socket.on("error", ignore).once("close", () => this.#sockets.delete(socket));
  }

  #tunnelOf(socket: Socket): URL | undefined {
    return this.#tunnels.get(peerOf(socket));
  }

  #openTunnel({ socket, url: authority = "" }: IncomingMessage, head: Buffer): void {
    const [plain, secure] = [parseAuthority("http:", authority), parseAuthority("https:", authority)];
    if (plain === undefined || secure === undefined || this.#tunnelOf(socket) !== undefined) {
      socket.end("HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n", () => socket.destroy());
      return;
    }
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");

    const hangUp = (): void => void socket.destroy();
    const sniff = (first: Buffer): void => {
      socket.off("end", hangUp).pause().unshift(first);
      // Or a browser that hangs up in the middle of the handshake would leave the socket open.
      socket.allowHalfOpen = false;
      const isTls = first[0] === TLS_HANDSHAKE_RECORD;
      const [peer, origin] = [peerOf(socket), isTls ? secure : plain];
      this.#tunnels.set(peer, origin);
      socket.once("close", () => this.#tunnels.get(peer) === origin && this.#tunnels.delete(peer));
      if (isTls) {
        this.#tlsServer(this.#protocols.for(origin)).then(
          (server) => socket.destroyed || server.emit("connection", socket),
          hangUp,
        );
        return;
      }
      this.#http.emit("connection", socket);
      socket.resume();
    };
    if (head.length > 0) sniff(head);
    else socket.once("end", hangUp).once("data", sniff);
  }

  #tlsServer(protocol: Protocol): Promise<TlsServer> {
    const { key } = this.#identity;
    const ALPNProtocols = [...new Set([protocol, "http/1.1"])];
    const server =
      this.#tls.get(protocol) ??
      this.#identity.certificate().then((cert) =>
        // With a `ca`, Node does not load its roots, which this side has no use for.
        createTlsServer({ key, cert, ca: cert, ALPNProtocols }, (socket) => this.#serveSecure(socket)).on(
          "tlsClientError",
          (_error, socket) => socket.destroy(),
        ),
      );
    this.#tls.set(protocol, server);
    return server;
  }

  #serveSecure(socket: TLSSocket): void {
    this.#track(socket);
    const tunnel = this.#tunnelOf(socket);
    if (tunnel === undefined) return void socket.destroy();
    if (socket.alpnProtocol !== "h2") return void this.#http.emit("connection", socket);
    socket.once("end", () => socket.destroy());
    createHttp2Server({
      settings: {
        maxConcurrentStreams: MAX_STREAMS,
        maxHeaderListSize: MAX_HEADER_BYTES,
        initialWindowSize: 256 * 1024,
      },
      maxHeaderListPairs: MAX_HEADER_LINES,
      maxSendHeaderBlockLength: 2 * MAX_HEADER_BYTES,
      // Past this many megabytes Node resets new streams. Back-pressure keeps real use far below it.
      maxSessionMemory: 256,
    })
      .on("session", (session) => this.#serveHttp2(session, socket, tunnel))
      .emit("connection", socket);
  }

  #serveHttp2(session: ServerHttp2Session, socket: Socket, tunnel: URL): void {
    session.setLocalWindowSize(4 * 1024 * 1024);
    let lastStream = 0;
    const hasUntoldStream = (): boolean => (session.state.lastProcStreamID ?? 0) > lastStream;
    onSilentEnd(session, socket, hasUntoldStream, () => socket.destroy());
    let ping: Promise<void> | undefined;
    const answeredPing = (): Promise<void> =>
      new Promise<void>((resolve) => session.ping((error) => error ?? resolve())).then(
        () => (ping = undefined),
      );
    const reachable = (): Promise<void> | undefined =>
      hasUntoldStream() ? (ping ??= answeredPing()) : undefined;
    let retired = false;
    const spoken = (protocol: Protocol | undefined): void => {
      this.#protocols.heard(tunnel, protocol);
      if (retired || session.destroyed || this.#protocols.for(tunnel) === "h2") return;
      // Streams up to this one carry on. HTTP_1_1_REQUIRED would make Chromium send all of them again.
      retired = true;
      session.goaway(constants.NGHTTP2_NO_ERROR, lastStream);
    };
    session.on("stream", (stream, headers) => {
      lastStream = stream.id ?? lastStream;
      // Chromium sends this one again on a new connection, so it must not be passed on.
      if (retired) stream.on("error", ignore).close(constants.NGHTTP2_REFUSED_STREAM);
      else this.#onRequest(http2Downstream(stream, headers, tunnel, reachable, spoken));
    });
  }
}

function peerOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort}`;
}
