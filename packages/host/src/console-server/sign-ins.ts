import { LaneproofError } from "@laneproof/core";
import { digestOf, newToken } from "../runtime/token.ts";

const LINK_MS = 5 * 60_000;
const SESSION_MS = 12 * 3_600_000;
const MOST_KEPT = 200;

interface Delegation {
  /** The Authorization header of whoever asked for the link. */
  readonly authorization: string;
  readonly expiresAt: number;
}

/**
 * One-time links, and the sessions that they become. A session has no rights of its own: it stands in for the
 * credential that asked for its link, which is checked anew at every call. Both live in memory only.
 */
export class SignIns {
  readonly #links = new Map<string, Delegation>();
  readonly #sessions = new Map<string, Delegation>();

  link(authorization: string): { code: string; expiresAt: number } {
    const expiresAt = Date.now() + LINK_MS;
    return { code: issue(this.#links, { authorization, expiresAt }), expiresAt };
  }

  redeem(code: string): { session: string } {
    const authorization = authorizationFor(this.#links, code);
    this.#links.delete(digestOf(code));
    if (authorization === undefined) {
      throw new LaneproofError(
        "UNAUTHENTICATED",
        'This link has been used or has expired. Run "laneproof console" for a new one.',
      );
    }
    return { session: issue(this.#sessions, { authorization, expiresAt: Date.now() + SESSION_MS }) };
  }

  authorizationOf(session: string): string | undefined {
    return authorizationFor(this.#sessions, session);
  }

  signOut(session: string): void {
    this.#sessions.delete(digestOf(session));
  }
}

function issue(issued: Map<string, Delegation>, delegation: Delegation): string {
  const token = newToken();
  issued.set(digestOf(token), delegation);
  const [oldest] = issued.keys();
  if (issued.size > MOST_KEPT && oldest !== undefined) issued.delete(oldest);
  return token;
}

function authorizationFor(issued: Map<string, Delegation>, token: string): string | undefined {
  const delegation = issued.get(digestOf(token));
  return delegation && Date.now() < delegation.expiresAt ? delegation.authorization : undefined;
}
