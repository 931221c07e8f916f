import type { AuditEvent } from "@laneproof/core";
import type { AuditLog } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import type { Trace } from "../runtime/tracing.ts";

const WINDOW_MS = 60_000;
const MOST_IN_WINDOW = 120;

/** Audits refused API calls. Anybody can cause one, so past a rate each caller's are only counted. */
export class RefusedCalls {
  readonly #audit: AuditLog;
  readonly #counts = new Map<string, number>();
  readonly #unwritten = new Map<string, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(audit: AuditLog) {
    this.#audit = audit;
  }

  /** It never rejects: the call is refused either way. */
  async note(by: string, details: AuditEvent["details"], trace?: Trace): Promise<void> {
    if (this.#tally(this.#counts, by) > MOST_IN_WINDOW) return this.count(by);
    await this.#audit.append({ kind: "call.refused", by, details }, trace).catch(alreadyGone);
  }

  /** For a refusal that gets no entry of its own. */
  count(by: string): void {
    this.#tally(this.#unwritten, by);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [by, count] of this.#unwritten)
      this.#audit.append({ kind: "call.refused-more", by, details: { count } }).catch(alreadyGone);
    this.#counts.clear();
    this.#unwritten.clear();
  }

  #tally(counts: Map<string, number>, by: string): number {
    const count = (counts.get(by) ?? 0) + 1;
    counts.set(by, count);
    this.#timer ??= setTimeout(() => this.flush(), WINDOW_MS).unref();
    return count;
  }
}
