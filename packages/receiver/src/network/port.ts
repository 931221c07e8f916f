import { connect, type Socket } from "node:net";
import type { Journal } from "../journal/journal.ts";
import { bindLoopback, unbind, type Binding } from "./loopback.ts";

export interface Connection {
  /** The `seq` of its journal entry. */
  readonly seq: number;
  readonly socket: Socket;
}

type Peer = Pick<Socket, "remoteAddress" | "remotePort">;

const keyOf = (peer: Peer): string => `${peer.remoteAddress} ${peer.remotePort}`;

/** A loopback port that journals every connection and datagram under one name, before any protocol is spoken. */
export class Port {
  readonly number: number;
  readonly #name: string;
  readonly #journal: Journal;
  readonly #bindings: readonly Binding[];
  readonly #sockets = new Set<Socket>();
  readonly #connections = new Map<string, Connection>();
  /** The barrier's own connections, each with what to call when it is accepted. */
  readonly #markers = new Map<Socket, () => void>();
  #serve: (socket: Socket) => void = (socket) => socket.resume();

  static async open(name: string, journal: Journal): Promise<Port> {
    return new Port(name, journal, await bindLoopback());
  }

  private constructor(name: string, journal: Journal, bindings: readonly [Binding, ...Binding[]]) {
    this.number = bindings[0].port;
    this.#name = name;
    this.#journal = journal;
    this.#bindings = bindings;
    for (const { tcp, udp, address, port } of bindings) {
      tcp.on("connection", (socket) => this.#accept(socket));
      udp.on("message", (message, from) => {
        if (from.address === address && from.port === port) udp.emit("marker");
        else journal.append(name, { kind: "datagram", bytes: message.length });
      });
    }
  }

  /** Hands connections to a protocol. Until then they are read and never answered. */
  serve(handler: (socket: Socket) => void): void {
    this.#serve = handler;
  }

  /** The TCP connection under a TLS socket or an HTTP/2 stream. */
  connectionOf(peer: Peer): Connection | undefined {
    return this.#connections.get(keyOf(peer));
  }

  /**
   * Sends a connection and a datagram through each of its own sockets. The kernel's queues are first in,
   * first out, so whatever reached the port earlier is in the journal before the `barrier` entry.
   */
  async barrier(): Promise<void> {
    await Promise.all(this.#bindings.flatMap((binding) => [this.#markTcp(binding), this.#markUdp(binding)]));
    this.#journal.append(this.#name, { kind: "barrier" });
  }

  async close(): Promise<void> {
    const unbound = Promise.all(this.#bindings.map(unbind));
    for (const socket of [...this.#sockets, ...this.#markers.keys()]) socket.destroy();
    await unbound;
  }

  #accept(socket: Socket): void {
    // Clients reset connections all the time, and the journal already has what matters.
    socket.on("error", () => {});
    for (const [marker, accepted] of this.#markers) {
      if (marker.localPort !== socket.remotePort || marker.localAddress !== socket.remoteAddress) continue;
      socket.destroy();
      return accepted();
    }
    const key = keyOf(socket);
    const { seq } = this.#journal.append(this.#name, { kind: "connection" });
    this.#sockets.add(socket);
    this.#connections.set(key, { seq, socket });
    socket.on("close", () => {
      this.#sockets.delete(socket);
      if (this.#connections.get(key)?.seq === seq) this.#connections.delete(key);
    });
    this.#serve(socket);
  }

  async #markTcp({ address, port }: Binding): Promise<void> {
    const marker = connect(port, address);
    try {
      await new Promise<void>((accepted, reject) => this.#markers.set(marker.on("error", reject), accepted));
    } finally {
      this.#markers.delete(marker);
      marker.destroy();
    }
  }

  #markUdp({ udp, address, port }: Binding): Promise<void> {
    return new Promise((resolve, reject) => {
      udp.once("marker", resolve);
      udp.send("barrier", port, address, (error) => error && reject(error));
    });
  }
}
