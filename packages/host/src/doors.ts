import {
  type DoorIdentity,
  type Gate,
  type NetworkDoor,
  openNetworkDoor,
  type UpstreamOptions,
} from "./network-door/index.ts";

/** A host's network doors. A door outlives its lane for as long as it listens for a late answer. */
export class Doors {
  /** The ports of the API and of every door. No lane may reach one. */
  readonly ownPorts = new Set<number>();
  readonly #identity: DoorIdentity;
  readonly upstream: UpstreamOptions;
  readonly #open = new Set<NetworkDoor>();

  constructor(identity: DoorIdentity, upstream: Omit<UpstreamOptions, "isOwnPort">) {
    this.#identity = identity;
    this.upstream = { ...upstream, isOwnPort: (port) => this.ownPorts.has(port) };
  }

  get allClosed(): boolean {
    return this.#open.size === 0;
  }

  async open(gate: Gate): Promise<NetworkDoor> {
    const door = await openNetworkDoor({ identity: this.#identity, gate, upstream: this.upstream });
    let listening = true;
    const shut = (): void => {
      // From here on the port may be another door's, so it is given up once only.
      if (listening) this.ownPorts.delete(door.port);
      listening = false;
      door.shut();
    };
    const close = async (): Promise<void> => {
      shut();
      await door.close();
      this.#open.delete(tracked);
    };
    const tracked = { ...door, shut, close };
    this.ownPorts.add(door.port);
    this.#open.add(tracked);
    return tracked;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].map((door) => door.close()));
  }
}
