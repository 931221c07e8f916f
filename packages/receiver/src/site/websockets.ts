import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { journalRequest, stageOf, toRequest, type SiteParts } from "./exchange.ts";
import { type Note, relaySocket } from "./upstream-socket.ts";

/** The receiver's end of a WebSocket. */
export interface SocketPeer {
  send(message: string | Uint8Array): void;
  onMessage(listener: (message: string | Uint8Array) => void): void;
  close(code?: number): void;
  /** Resolves when either side has closed it. */
  readonly closed: Promise<void>;
}

export type SocketHandler = (peer: SocketPeer, request: Request) => void;

const echo: SocketHandler = (peer) => peer.onMessage((message) => peer.send(message));

/** Accepts a WebSocket on any path of a site. One with no handler goes to the upstream, or else echoes. */
export class WebSockets {
  readonly handlers = new Map<string, SocketHandler>();
  readonly #server = new WebSocketServer({ noServer: true, clientTracking: false });
  readonly #site: SiteParts;

  constructor(site: SiteParts) {
    this.#site = site;
  }

  upgrade(incoming: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { journal, name, origin, upstream } = this.#site;
    const stage = stageOf(journalRequest(this.#site, incoming, "websocket"));
    if (upstream && !this.handlers.has(stage.path)) {
      const note: Note = (event) => void journal.append(name, { ...event, ...stage });
      return relaySocket({ upstream, note }, incoming, stream, head);
    }
    this.#server.handleUpgrade(incoming, stream, head, (socket) => {
      journal.append(name, { kind: "answered", status: 101, ...stage });
      socket.on("error", () => socket.terminate());
      socket.on("message", (data: Buffer) =>
        journal.append(name, { kind: "message", bytes: data.length, ...stage }),
      );
      const peer: SocketPeer = {
        send: (message) => socket.send(message),
        onMessage: (listener) =>
          socket.on("message", (data: Buffer, binary) => listener(binary ? data : data.toString())),
        close: (code) => socket.close(code),
        closed: new Promise((resolve) => socket.once("close", () => resolve())),
      };
      try {
        (this.handlers.get(stage.path) ?? echo)(peer, toRequest(origin, incoming));
      } catch {
        socket.close(1011, "The handler failed.");
      }
    });
  }
}
