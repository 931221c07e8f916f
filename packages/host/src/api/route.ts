import type { Socket } from "node:net";
import type { AccessRequest, Caller, CallName, HostFacts, Permissions } from "@laneproof/core";
import type { Store } from "@laneproof/store";
import type { Static, TProperties, TSchema } from "typebox";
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

export interface ApiCall<Body = unknown> {
  readonly caller: Caller;
  readonly permissions: Permissions;
  /** Applies the access rules that depend on what the call asks for. Throws the refusal. */
  readonly authorize: (request: AccessRequest) => Promise<Permissions>;
  /** The Authorization header. */
  readonly authorization: string;
  readonly socket: Socket;
  /** The path's parameter. */
  readonly id: string;
  readonly query: Readonly<Record<string, unknown>>;
  readonly body: Body;
  readonly trace: Trace;
  readonly services: HostServices;
  readonly host: HostFacts;
  /** Aborts when the caller stops waiting. */
  readonly abandoned: AbortSignal;
  /** The command door's address for a token. */
  readonly cdpUrl: (token: string) => string;
}

type DeepReadonly<Value> = Value extends object
  ? { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> }
  : Value;
type AnswerOf<Schema extends TSchema> = DeepReadonly<Static<Schema>>;

/** Only `body` is checked before the handler runs. The handler checks the other inputs, with messages of its own. */
interface RouteSchema<Body extends TSchema = TSchema, Answer extends TSchema = TSchema> {
  readonly description?: string;
  readonly params?: TProperties;
  readonly query?: TProperties;
  readonly body?: Body;
  readonly uncheckedBody?: TSchema;
  readonly status?: 201;
  readonly answer: Answer;
}

export interface Route {
  /** Its row in `decideAccess`, its span's name, and its OpenAPI operation id. */
  readonly name: CallName;
  readonly method: string;
  readonly url: string;
  readonly summary: string;
  readonly schema: RouteSchema;
  handle(call: ApiCall): unknown;
}

interface RouteBuilder {
  schema<Answer extends TSchema, Body extends TSchema = TSchema>(
    schema: RouteSchema<Body, Answer>,
  ): {
    handle(handler: (call: ApiCall<Static<Body>>) => AnswerOf<Answer> | Promise<AnswerOf<Answer>>): Route;
  };
}

/** Defines a route. Its schemas give the types of its handler's body and answer. */
export function route(
  name: CallName,
  address: `${"GET" | "POST"} /${string}`,
  summary: string,
): RouteBuilder {
  const [method = "", url = ""] = address.split(" ");
  return { schema: (schema) => ({ handle: (handle) => ({ name, method, url, summary, schema, handle }) }) };
}
