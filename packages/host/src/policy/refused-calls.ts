import type { AuditEvent } from "@laneproof/core";
import type { AuditLog } from "@laneproof/store";
import { alreadyGone } from "../deadline.ts";
import type { Trace } from "../tracing.ts";

const WINDOW_MS = 60_000;
const MOST_IN_WINDOW = 120;

/** Audits refused API calls. Anybody can cause one, so past a rate each caller's are only counted. */
export class RefusedCalls {
  readonly #audit: AuditLog;
  readonly #counts = new Map<string, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(audit: AuditLog) {
    this.#audit = audit;
  }

  /** It never rejects: the call is refused either way. */
  async note(by: string, details: AuditEvent["details"], trace?: Trace): Promise<void> {
    const count = (this.#counts.get(by) ?? 0) + 1;
    this.#counts.set(by, count);
    this.#timer ??= setTimeout(() => this.flush(), WINDOW_MS).unref();
    if (count <= MOST_IN_WINDOW)
      await this.#audit.append({ kind: "call.refused", by, details }, trace).catch(alreadyGone);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [by, count] of this.#counts) {
      if (count <= MOST_IN_WINDOW) continue;
      const details = { count: count - MOST_IN_WINDOW };
      this.#audit.append({ kind: "call.refused-more", by, details }).catch(alreadyGone);
    }
    this.#counts.clear();
  }
}
