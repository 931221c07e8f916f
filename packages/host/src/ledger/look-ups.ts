import { setTimeout as pause } from "node:timers/promises";
import {
  type FilledLookUp,
  headerOf,
  isInDoubt,
  lookUpOf,
  mayBePrivate,
  outcomeOf,
  type ParsedRequest,
  partOf,
  type Rule,
} from "@laneproof/core";
import type { PageReader } from "../http/request.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import type { DurableLedger } from "./durable-ledger.ts";

const READ_MS = 10_000;
/** A change that does not show at once may still be running. These are the delays before each attempt. */
const PAUSES_MS = [0, 1000, 4000, 15_000, 40_000];
const CREDENTIALS = ["cookie", "authorization", "user-agent", "accept-language"];

interface LookUpParts {
  readonly ledger: DurableLedger;
  readonly reader: PageReader;
  /** How the lane's terms and policy match a URL that they allow as a read. Undefined if they do not allow it. */
  readonly mayRead: (url: URL) => "exact" | "wildcard" | undefined;
}

/** Settles a lane's effects in doubt by reading a page that their rule names. Its state lives only in memory. */
export class LookUps {
  readonly #parts: LookUpParts;
  readonly #closing = new AbortController();
  readonly #looking = new Set<Promise<unknown>>();
  /** The effects in doubt whose first look-up has not ended. */
  readonly #due = new Set<string>();

  constructor(parts: LookUpParts) {
    this.#parts = parts;
  }

  /** Reads the page before the change leaves. Returns the function to call once the change's request has ended. */
  async prepare(id: string, rule: Rule, request: ParsedRequest): Promise<(() => void) | undefined> {
    const lookUp = lookUpOf(rule, request);
    const headers = Object.fromEntries(
      [...CREDENTIALS, ...(lookUp?.headers ?? [])].map((name) => [name, headerOf(request, name)]),
    );
    const { ledger } = this.#parts;
    const alone = ledger.aloneAt(request.url.origin, id);
    const before = lookUp && (await this.#read(lookUp, headers));
    if (lookUp === undefined || before === undefined) return undefined;

    const look = async (): Promise<void> => {
      const after = await this.#read(lookUp, headers);
      const effect = ledger.effect(id);
      const outcome =
        after === undefined || effect === undefined ? "unknown" : outcomeOf(lookUp, before, after, effect);
      // With no text of its own to find, another change would explain the difference just as well.
      if (outcome === "applied" && !lookUp.findsOwnValue && !alone()) return;
      if (outcome !== "unknown") await ledger.decide(() => ledger.step({ kind: "look-up", id, outcome }));
    };
    const inDoubt = (): boolean => isInDoubt(ledger.effect(id) ?? { state: "answered" });
    const settle = async (): Promise<void> => {
      for (const ms of PAUSES_MS) {
        if (ms > 0) await pause(ms, undefined, { signal: this.#closing.signal });
        if (!inDoubt()) return;
        if (ms === 0) this.#due.add(id);
        const looking = look().catch(alreadyGone);
        this.#looking.add(looking);
        await looking;
        this.#looking.delete(looking);
        this.#due.delete(id);
      }
    };
    return () => {
      const consider = (): void => {
        if (ledger.effect(id)?.hearing !== undefined) return;
        unwatch();
        settle().catch(alreadyGone);
      };
      const unwatch = ledger.watch(id, consider, { unseenToo: true });
      consider();
    };
  }

  isDue(id: string): boolean {
    return this.#due.has(id);
  }

  /** Resolves when the look-ups in progress have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#looking);
  }

  close(): void {
    this.#closing.abort();
    this.#parts.reader.close();
  }

  async #read(lookUp: FilledLookUp, headers: Record<string, string>): Promise<string | undefined> {
    const { url } = lookUp;
    const match = this.#parts.mayRead(url);
    if (match === undefined || this.#closing.signal.aborted) return undefined;
    const leaving = (): void => {
      const cutOff = this.#parts.ledger.membership.refusal();
      if (cutOff) throw cutOff;
    };

    const signal = AbortSignal.timeout(READ_MS);
    const page = await this.#parts.reader
      .read({
        url,
        mayBePrivate: mayBePrivate(match),
        headers,
        signal,
        leaving,
      })
      .catch(alreadyGone);
    return page?.status === 200 ? partOf(lookUp, page.body) : undefined;
  }
}
