import { LaneproofError, type Refusal } from "@laneproof/core";
import type { Method } from "../../browser/pipe.ts";
import type { TargetInfo } from "../../browser/target-watch.ts";
import type { Client, ClientSession } from "./client-session.ts";
import type { Seat } from "./seat.ts";

export type Params = Readonly<Record<string, unknown>>;

/** One command from a client. Its `params` are untrusted. Those that are given have the protocol's types, or are null. */
export interface Call {
  readonly method: string;
  readonly params: Params;
  readonly session: ClientSession;
  readonly connection: Client;
  readonly seat: Seat;
}

/** What the door does with a command: forward it with these parameters, or answer it itself. */
export type CommandDecision =
  | {
      readonly forward: Params;
      readonly on: "target" | "browser";
      readonly method?: Method;
      /** Called once: with true if the browser has carried the command out, and with false if it has not or never will. */
      readonly over?: (done: boolean) => void;
    }
  | { readonly result: object; readonly thenClose?: true };

export type Rewrite = (call: Call) => CommandDecision | Promise<CommandDecision>;
export type Rewrites = Readonly<Partial<Record<Method, Rewrite>>>;

/** A refusal that some field of the lane's declaration could have avoided. */
export class Undeclared extends LaneproofError {
  readonly needs: Refusal["needs"];

  constructor(needs: Refusal["needs"], message: string) {
    super("SCOPE_DENIED", message);
    this.needs = needs;
  }
}

export function text(params: Params, name: string): string {
  const value = params[name];
  if (typeof value === "string") return value;
  throw new LaneproofError("INVALID", `"${name}" must be a string.`);
}

export function list(params: Params, name: string): readonly unknown[] {
  const value = params[name] ?? [];
  if (Array.isArray(value)) return value;
  throw new LaneproofError("INVALID", `"${name}" must be a list.`);
}

export function asParams(value: unknown): Params {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Params;
  throw new LaneproofError("INVALID", "The parameters must be an object.");
}

/** The target that a call names, or else its session's own. Another lane's target gets the same error as an unknown one. */
export function ownTarget({ params, session, seat }: Call): TargetInfo {
  const targetId = params.targetId ?? session.target?.targetId;
  const info = typeof targetId === "string" ? seat.browser.targets.get(targetId) : undefined;
  if (info !== undefined) return info;
  throw new LaneproofError("UNAVAILABLE", "No target with given id found in this lane.");
}

/** The context that a call names, or else its session's own, or else the lane's main one. */
export function ownContext({ params, session, seat }: Call): string {
  const contextId = params.browserContextId ?? session.target?.browserContextId ?? seat.browser.mainContextId;
  if (typeof contextId === "string" && seat.browser.contextIds.has(contextId)) return contextId;
  throw new LaneproofError("UNAVAILABLE", "Failed to find browser context with given id in this lane.");
}
