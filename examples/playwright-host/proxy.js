import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { AddressInfo, Socket } from "node:net" */
/** @import { Duplex } from "node:stream" */

const TLS_HANDSHAKE = 0x16;

/**
 * The only way out of one browser context. Unlike `route()`, a proxy also sees each hop of a redirect,
 * what workers send, and what the browser fetches on a page's behalf.
 */
export class AllowListProxy {
  #server = createServer();
  /** @type {Set<Socket>} */
  #sockets = new Set();
  /** @type {Set<string>} */
  #reached = new Set();
  #allow;
  #resolve;

  /**
   * @param {readonly string[]} allow Origins.
   * @param {(hostname: string) => string} resolve Gives the name or address to connect to.
   */
  constructor(allow, resolve) {
    this.#allow = new Set(allow);
    this.#resolve = resolve;
    this.#server.on("request", (incoming, response) => this.#forward(incoming, response));
    this.#server.on("connect", (incoming, socket) => this.#tunnel(incoming, socket));
    this.#server.on("connection", (socket) => {
      this.#sockets.add(socket);
      socket.on("error", () => socket.destroy()).on("close", () => this.#sockets.delete(socket));
    });
  }

  /** Gives the proxy's URL. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${/** @type {AddressInfo} */ (this.#server.address()).port}`;
  }

  /** From this moment, nothing leaves the context. */
  close() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /**
   * Whether a connection to an origin was ever made. If not, no request can have arrived there.
   * @param {string} origin
   */
  reached(origin) {
    return this.#reached.has(origin);
  }

  /** @param {URL} url */
  #connect({ origin, protocol, hostname, port }) {
    const host = this.#resolve(hostname.replace(/^\[|\]$/g, ""));
    const socket = connect({ host, port: Number(port || (protocol === "https:" ? 443 : 80)), noDelay: true });
    return socket.once("connect", () => this.#reached.add(origin));
  }

  /**
   * Plain HTTP.
   * @param {IncomingMessage} incoming
   * @param {ServerResponse} response
   */
  #forward(incoming, response) {
    const url = URL.parse(incoming.url ?? "");
    if (url?.protocol !== "http:" || !this.#allow.has(url.origin)) return void response.destroy();
    const { method, headers } = incoming;
    const outgoing = request(url, { method, headers, createConnection: () => this.#connect(url) });
    outgoing.on("error", () => response.destroy());
    outgoing.on("response", (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
    });
    response.on("close", () => outgoing.destroy());
    incoming.pipe(outgoing);
  }

  /**
   * HTTPS and WebSockets. CONNECT names no scheme, so the first byte tells which origin is meant.
   * @param {IncomingMessage} incoming
   * @param {Duplex} socket
   */
  #tunnel(incoming, socket) {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", (/** @type {Buffer} */ first) => {
      const url = URL.parse(`${first[0] === TLS_HANDSHAKE ? "https" : "http"}://${incoming.url}`);
      if (!url || !this.#allow.has(url.origin)) return void socket.destroy();
      const upstream = this.#connect(url);
      upstream.write(first);
      pipeline(socket, upstream, socket, () => upstream.destroy());
    });
  }
}
