import { LaneproofError } from "@laneproof/core";
import { type NetworkDoor, openNetworkDoor } from "./door.ts";
import type { Gate } from "./gate.ts";
import type { DoorIdentity } from "./identity.ts";
import type { UpstreamOptions } from "./route.ts";

/** A door that has no lane yet. Until it is given one, it refuses every request. */
export interface VacantDoor extends Pick<NetworkDoor, "access" | "close"> {
  assign(gate: Gate): NetworkDoor;
}

const NOBODY: Gate = {
  admit: () => Promise.reject(new LaneproofError("ORIGIN_DENIED", "This door belongs to no lane.")),
  refused: () => undefined,
  failed: () => undefined,
  documentsOf: () => "sandboxed",
};

/** A host's network doors. A door outlives its lane for as long as it waits for a late response. */
export class Doors {
  /** The ports of the API and of every door. No lane may reach one. */
  readonly ownPorts = new Set<number>();
  readonly #identity: DoorIdentity;
  readonly upstream: UpstreamOptions;
  readonly #open = new Set<NetworkDoor>();
  readonly #vacant = new WeakSet<NetworkDoor>();

  constructor(identity: DoorIdentity, upstream: Omit<UpstreamOptions, "isOwnPort">) {
    this.#identity = identity;
    this.upstream = { ...upstream, isOwnPort: (port) => this.ownPorts.has(port) };
  }

  /** Whether no lane, open or ended, has a door. */
  get allClosed(): boolean {
    return [...this.#open].every((door) => this.#vacant.has(door));
  }

  async openVacant(): Promise<VacantDoor> {
    let gate = NOBODY;
    const door = await this.open({
      admit: (request) => gate.admit(request),
      refused: (request, refusal) => gate.refused(request, refusal),
      failed: (request, failure) => gate.failed(request, failure),
      documentsOf: (url) => gate.documentsOf(url),
    });
    this.#vacant.add(door);
    door.prepare();
    const assign = (laneGate: Gate): NetworkDoor => {
      if (!this.#vacant.delete(door)) throw new Error("A door was about to be given to a second lane.");
      gate = laneGate;
      return door;
    };
    return { access: door.access, close: () => door.close(), assign };
  }

  async open(gate: Gate): Promise<NetworkDoor> {
    const door = await openNetworkDoor({ identity: this.#identity, gate, upstream: this.upstream });
    let listening = true;
    const shut = (): void => {
      // From here on another door may get the port, so it is unregistered only once.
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
