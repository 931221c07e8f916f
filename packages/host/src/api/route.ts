import type { Socket } from "node:net";
import type { HostFacts } from "@laneproof/core";
import type { Lanes } from "../lanes.ts";
import type { Trace } from "../tracing.ts";
import type { Who } from "./access.ts";
import type { Caller } from "./caller.ts";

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
