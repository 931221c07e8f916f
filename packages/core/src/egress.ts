import type { LaneTerms } from "./declaration.ts";
import { LaneproofError } from "./error.ts";
import { matchOrigin, originOf } from "./origin.ts";

/** What the rules need to know of a request that a lane's browser wants to send. */
export interface Outgoing {
  readonly method: string;
  readonly url: URL;
  /** `navigation` loads a top-level document; `frame` loads one into a frame, object or embed. */
  readonly purpose: "navigation" | "frame" | "websocket" | "resource";
}

export type EgressDecision =
  | { readonly kind: "read" | "effect"; readonly match: "exact" | "wildcard" }
  | { readonly kind: "refused"; readonly refusal: LaneproofError };

const READ_METHODS: ReadonlySet<string> = new Set(["GET", "HEAD", "OPTIONS"]);

/** Whether a lane's terms let a request leave, and as what. */
export function decideEgress(terms: LaneTerms, request: Outgoing): EgressDecision {
  const isEffect = request.purpose === "websocket" || !READ_METHODS.has(request.method);
  const origin = originOf(request.url);
  if (origin === undefined) return refused("ORIGIN_DENIED", "A lane reaches only http and https origins.");

  const allowed = matchOrigin(terms.allow, origin);
  if (allowed !== "none") {
    if (!isEffect) return { kind: "read", match: allowed };
    if (terms.effects === "allow") return { kind: "effect", match: allowed };
    const what = request.purpose === "websocket" ? "A WebSocket" : `A ${request.method} request`;
    return refused(
      "EFFECT_DENIED",
      `${what} to ${origin} may change something, and this lane only reads. Nothing was sent. Do not retry: ask the operator for a lane that allows effects.`,
    );
  }

  const loadable = matchOrigin(terms.resources, origin);
  if (loadable === "none") {
    return refused(
      "ORIGIN_DENIED",
      `${origin} is outside this lane. Nothing was sent. Do not look for another way there: ask the operator to allow it.`,
    );
  }
  if (!isEffect && request.purpose === "resource") return { kind: "read", match: loadable };
  return refused(
    isEffect ? "EFFECT_DENIED" : "ORIGIN_DENIED",
    `This lane may only load resources from ${origin}, not visit it or act on it. Nothing was sent. Ask the operator to allow it.`,
  );
}

function refused(code: "ORIGIN_DENIED" | "EFFECT_DENIED", message: string): EgressDecision {
  return { kind: "refused", refusal: new LaneproofError(code, message) };
}
