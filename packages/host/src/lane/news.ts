import { EventEmitter } from "node:events";
import { join } from "node:path";
import {
  type Effect,
  effectNews,
  grantNews,
  type LaneproofError,
  MESSAGE,
  type News,
  NewsQueue,
  originOf,
  type Outgoing,
  type ParsedRequest,
  type ReadFailure,
  type Refusal,
  type Refused,
  requestInWords,
  type Waiting,
  withoutValues,
} from "@laneproof/core";
import type { DownloadChange } from "../browser/files/downloads.ts";
import type { EffectChange } from "../ledger/effect-change.ts";
import { within } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

/** How long a result waits for a download that has begun, so that it can name the file. */
const DOWNLOAD_MS = 2000;
/** How long it waits for the answer to the holder's own effect. A stock client's click may return just before that. */
const ANSWER_MS = 1000;
/** An answer that takes longer than this is news, since a stock client may have given up on it. */
const SLOW_MS = 2000;

/** How the call ended whose result gets the news. */
export interface CallEnd {
  readonly failed: boolean;
  /** Whether the effects in the news count as heard. The tools' news may reach another agent than theirs. */
  readonly heard: boolean;
  /** Whether it may have returned without waiting for its effects, as a stock client's does. */
  readonly hasty: boolean;
  /** If it has started a download: how many the lane had begun before it. */
  readonly downloadsBefore?: number | undefined;
}

/** Gathers what each holder of a lane has yet to be told. A person's doings are nobody's news. */
export class LaneNews {
  downloadsBegun = 0;
  readonly #parts: LaneParts;
  readonly #changes = new EventEmitter<{ changed: [] }>().setMaxListeners(0);
  readonly #queues = new Map<string, NewsQueue>();
  readonly #holders = new Map<number, string>();
  /** For each download under way, the queue of the holder under whom it began. */
  readonly #downloads = new Map<string, NewsQueue | undefined>();
  readonly #held = new Map<string, EffectChange>();
  /** The ledger reports a refused effect just before the gate does. */
  readonly #refusedEffects = new WeakMap<LaneproofError, EffectChange | "told">();
  /** Whether a link with `download` has sent its request. The browser reports nothing until the answer comes. */
  #downloadAsked = false;

  constructor(parts: LaneParts) {
    this.#parts = parts;
    parts.effects.follow((change) => this.#effectChanged(change));
    parts.gate.refusals.on("refused", (...refused) => this.#requestRefused(...refused));
    parts.gate.failures.on("failed", (...failed) => this.#readFailed(...failed));
    parts.browser.downloads.on("changed", (change) => this.#downloadChanged(change));
    parts.gate.departures.on("left", ({ purpose, headers }) => {
      this.#downloadAsked ||= purpose === "navigation" && headers["sec-fetch-dest"] === "empty";
    });
    // A navigation that a service worker passes on looks the same.
    parts.browser.on("committed", () => {
      this.#downloadAsked = false;
      this.#changes.emit("changed");
    });
    parts.grants.changes.on("decided", (grant) => {
      // A denial outlasts the holder under whom it was made.
      const holder = grant.withdrawnBy === undefined ? grant.holder : parts.grants.holder;
      this.#queueOf(holder).add(grantNews(grant));
    });
  }

  /** For what the browser was not allowed to do, other than a request. */
  refused(what: string, { code, message }: Pick<Refusal, "code" | "message">): void {
    this.#queueAt()?.refused({ key: `${what} ${code}`, what, code, message, own: true });
  }

  /** Waits briefly for what is about to be news. True if an effect of the holder's was slow, and may have timed out. */
  async gather(holder: string, { hasty, downloadsBefore }: CallEnd, signal: AbortSignal): Promise<boolean> {
    const queue = this.#queueOf(holder);
    const slow = queue.inFlight.some(({ changedAt }) => Date.now() - changedAt > SLOW_MS);
    if (hasty) await this.#until(() => queue.inFlight.length === 0, ANSWER_MS, signal);
    const ended = (): boolean =>
      this.downloadsBegun !== downloadsBefore && !this.#downloadAsked && !queue.downloading;
    await this.#until(ended, DOWNLOAD_MS, signal);
    this.#downloadAsked = false;
    return slow;
  }

  /** Call it only when the result is sure to be sent. */
  take(holder: string, { failed, heard }: CallEnd): News[] {
    const { news, effects } = this.#queueOf(holder).take(failed, (id) => this.#parts.effects.isAwaited(id));
    const early = ({ id, state }: Effect): boolean => state === "in-flight" || this.#held.has(id);
    if (heard && effects.length > 0) this.#parts.outcomes.told(effects, effects.filter(early));
    return news;
  }

  /** The held requests that a call of the holder's may be stuck behind, as soon as one of them is not in `known`. */
  async waiting(
    holder: string,
    known: readonly string[],
    ms: number,
    signal: AbortSignal,
  ): Promise<Waiting[]> {
    const now = (): EffectChange[] =>
      [...this.#held.values()].filter(
        ({ effect, own, navigates }) => (own || navigates) && this.#holderAt(effect.epoch) === holder,
      );
    await this.#until(() => now().some(({ effect }) => !known.includes(effect.id)), ms, signal);
    return now().map(({ effect, navigates }) => ({
      effect: effect.id,
      blocksPage: navigates,
      text: effectNews(effect).text,
    }));
  }

  #effectChanged(change: EffectChange): void {
    const { effect, own, refusal } = change;
    if (effect.state === "held") this.#held.set(effect.id, change);
    else this.#held.delete(effect.id);
    const told = this.#queueAt(effect.epoch)?.effect(effect, own && !effect.repeatable);
    if (refusal) this.#refusedEffects.set(refusal, told ? "told" : change);
    this.#changes.emit("changed");
  }

  #requestRefused(request: ParsedRequest, refusal: LaneproofError, grantable: string | undefined): void {
    const { code, message } = refusal;
    const change = this.#refusedEffects.get(refusal);
    // A request that the end of a lease refuses is the last holder's.
    if (change === "told" || code === "STALE_EPOCH" || code === "LEASE_EXPIRED") return;
    if (isForIcon(request)) return;
    const { url, purpose } = request;
    const place = code === "ORIGIN_DENIED" ? originOf(url) : request.action.text;
    const refused: Refused = {
      key: JSON.stringify([code, purpose === "navigation", place, grantable]),
      what: inWords(request, change?.effect),
      code,
      message,
      own: purpose === "navigation" || change?.own === true,
      effect: change?.effect.id,
      grantable,
    };
    this.#queueAt(change?.effect.epoch)?.refused(refused);
  }

  /** It also goes into the history, where `run` and a stock client's user find it. */
  #readFailed(request: Outgoing, failure: ReadFailure): void {
    if (isForIcon(request)) return;
    const { history, lease } = this.#parts;
    const { error, message } = failure;
    const origin = originOf(request.url) ?? request.url.protocol;
    history.refused(lease.state.epoch, {
      door: "network",
      code: "UPSTREAM_FAILED",
      subject: origin,
      error,
      message,
    });
    this.#queueAt()?.failed({
      ...failure,
      origin,
      what: inWords(request),
      own: request.purpose === "navigation",
    });
  }

  #downloadChanged(change: DownloadChange): void {
    const { guid } = change;
    const queue = this.#downloads.has(guid) ? this.#downloads.get(guid) : this.#queueAt();
    if (change.state === "begun") {
      this.downloadsBegun++;
      this.#downloadAsked = false;
      this.#downloads.set(guid, queue);
    } else this.#downloads.delete(guid);
    if (change.state === "refused") {
      const { code, message } = change.refusal;
      const what = `the download of ${JSON.stringify(change.name)}`;
      queue?.download(guid);
      queue?.refused({ key: `download ${code}`, what, code, message, own: true });
    } else if (change.state === "landed") {
      const path = join(this.#parts.browser.downloads.folder, change.name);
      queue?.download(guid, { state: "landed", path, bytes: change.bytes });
    } else queue?.download(guid, change);
    this.#changes.emit("changed");
  }

  #holderAt(epoch: number): string | undefined {
    const { lease, takeover, history } = this.#parts;
    if (takeover.epochs.has(epoch)) return undefined;
    const { state } = lease;
    if (state.epoch === epoch) return "holder" in state ? state.holder : undefined;
    if (!this.#holders.has(epoch)) {
      const acquired = history.events.findLast((one) => one.kind === "acquired" && one.epoch === epoch);
      if (acquired && "holder" in acquired && acquired.holder) this.#holders.set(epoch, acquired.holder);
    }
    return this.#holders.get(epoch);
  }

  #queueAt(epoch: number = this.#parts.lease.state.epoch): NewsQueue | undefined {
    const holder = this.#holderAt(epoch);
    return holder === undefined ? undefined : this.#queueOf(holder);
  }

  #queueOf(holder: string): NewsQueue {
    const queue = this.#queues.get(holder) ?? new NewsQueue();
    this.#queues.set(holder, queue);
    return queue;
  }

  async #until(done: () => boolean, ms: number, signal: AbortSignal): Promise<void> {
    if (done() || signal.aborted || ms === 0) return;
    const { promise, check } = whenTrue(() => done() || signal.aborted);
    this.#changes.on("changed", check);
    signal.addEventListener("abort", check);
    await within(ms, promise, "real");
    this.#changes.off("changed", check);
    signal.removeEventListener("abort", check);
  }
}

function whenTrue(done: () => boolean): { promise: Promise<void>; check: () => void } {
  let check = (): void => undefined;
  const promise = new Promise<void>((resolve) => (check = () => (done() ? resolve() : undefined)));
  return { promise, check };
}

/** The browser asks for this by itself, also for the page that shows a refusal. */
function isForIcon({ method, purpose, url }: Outgoing): boolean {
  return purpose === "resource" && method === "GET" && url.pathname === "/favicon.ico";
}

function inWords({ method, purpose, url }: Outgoing, effect?: Effect): string {
  const request = requestInWords(method, withoutValues(url));
  const role = {
    navigation: "a navigation",
    frame: "a frame",
    websocket: "a WebSocket",
    resource: "a background request",
  }[purpose];
  const details = [effect?.id ?? [], method === MESSAGE ? [] : role, effect?.cause ?? []].flat();
  return details.length === 0 ? request : `${request} (${details.join(", ")})`;
}
