import type { Socket } from "node:net";
import type { HostFacts } from "@laneproof/core";
import type { Store } from "@laneproof/store";
import type { Membership } from "../cluster/membership.ts";
import type { CollectionStore } from "../collections/collection-store.ts";
import type { Consoles } from "../console-server/consoles.ts";
import type { Lanes } from "../lane/lanes.ts";
import type { Records } from "../lane/records.ts";
import type { Spares } from "../lane/spares.ts";
import type { DurableLedger } from "../ledger/durable-ledger.ts";
import type { Doors } from "../network-door/doors.ts";
import type { Governance } from "../policy/governance.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { Slots } from "../slots/slots.ts";
import type { Who } from "./access.ts";
import type { Caller } from "./caller.ts";

/** The parts of a host that the routes use. */
export interface HostServices {
  readonly stateDir: string;
  readonly store: Store;
  readonly membership: Membership;
  readonly governance: Governance;
  readonly ledger: DurableLedger;
  readonly records: Records;
  readonly doors: Doors;
  readonly spares: Spares;
  readonly slots: Slots;
  readonly consoles: Consoles;
  readonly collections: CollectionStore;
  readonly lanes: Lanes;
}

export interface ApiCall {
  readonly caller: Caller;
  /** The Authorization header that made it that caller. */
  readonly authorization: string;
  /** Whether it came by the listener for other machines. */
  readonly remote: boolean;
  /** Whether it came from a program of the host's own user. */
  fromOwnUser(): Promise<boolean>;
  readonly socket: Socket;
  /** The `:id` in the path. */
  readonly id: string;
  readonly query: Readonly<Record<string, unknown>>;
  readonly body: unknown;
  readonly trace: Trace;
  readonly lanes: Lanes;
  readonly services: HostServices;
  readonly host: HostFacts;
  /** Aborts when the caller stops waiting. */
  readonly abandoned: AbortSignal;
  /** The command door's address for a token. */
  cdpUrl(token: string): string;
}

export interface Route<Name extends string = string> {
  readonly method: "GET" | "POST";
  readonly path: string;
  /** The name of the call's span, and of its operation in the OpenAPI document. */
  readonly name: Name;
  readonly who: Who | readonly Who[];
  readonly status?: number;
  answer(call: ApiCall): Promise<object> | object;
}
