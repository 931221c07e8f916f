import type { Effect } from "../schemas/effect.ts";
import {
  downloadNews,
  type DownloadState,
  effectNews,
  type FailedRead,
  failureNews,
  type News,
  newsKindOf,
  refusalNews,
  type Refused,
} from "./news-items.ts";

/** How many items of each sort one result has. The rest are counted. */
const MOST_TOLD = { effects: 6, refusals: 5, failures: 3, downloads: 5, others: 5 };
/** How many are kept between two results: this many of a page's own making, and as many again of the holder's. */
const MOST_KEPT = 200;

interface FollowedEffect {
  effect: Effect;
  /** Whether the holder's input caused it. */
  readonly own: boolean;
  /** Whether its end is news however it ends: it was held, in doubt, or told as in flight. */
  notable: boolean;
  /** As the holder last heard of it. */
  told?: Effect;
}

export interface TakenNews {
  readonly news: News[];
  /** The effects that it reports, as they are now. */
  readonly effects: Effect[];
}

/** Counts like items as one, and lists the holder's own first. */
class Tally<Item extends { readonly own: boolean }> {
  readonly #groups = new Map<string, { first: Item; count: number }>();
  #unkept = 0;

  add(key: string, item: Item): void {
    const group = this.#groups.get(key);
    if (group) {
      group.count++;
      if (item.own && !group.first.own) group.first = item;
    } else if (this.#groups.size < MOST_KEPT * (item.own ? 2 : 1))
      this.#groups.set(key, { first: item, count: 1 });
    else this.#unkept++;
  }

  /** Words the first `most` groups, counts the rest, and forgets them all. */
  take(most: number, worded: (first: Item, count: number) => News): { news: News[]; more: number } {
    const groups = [...this.#groups.values()].toSorted((a, b) => Number(b.first.own) - Number(a.first.own));
    const more = groups.slice(most).reduce((sum, { count }) => sum + count, this.#unkept);
    this.#groups.clear();
    this.#unkept = 0;
    return { news: groups.slice(0, most).map(({ first, count }) => worded(first, count)), more };
  }
}

/** What one holder has yet to be told. It stays small however much a page does. */
export class NewsQueue {
  readonly #effects = new Map<string, FollowedEffect>();
  readonly #refusals = new Tally<Refused>();
  readonly #failures = new Tally<FailedRead>();
  readonly #downloads = new Map<string, DownloadState>();
  readonly #others: News[] = [];
  #unkept = { effects: 0, downloads: 0 };

  /** The holder's own effects that are in flight, and have not been told as that. */
  get inFlight(): Effect[] {
    return [...this.#effects.values()].flatMap(({ effect, own, told }) =>
      own && effect.state === "in-flight" && told?.state !== "in-flight" ? [effect] : [],
    );
  }

  /** Whether a download has begun since the last result, and not ended. */
  get downloading(): boolean {
    return [...this.#downloads.values()].some(({ state }) => state === "begun");
  }

  /** Notes an effect's new state. True if its end will be told as an effect's, so that its refusal is no further news. */
  effect(effect: Effect, own: boolean): boolean {
    const kind = newsKindOf(effect);
    const notable = kind === "held" || kind === "in-doubt" || effect.state.endsWith("applied");
    const known = this.#effects.get(effect.id);
    if (known) {
      known.effect = effect;
      known.notable ||= notable || effect.state === "not-sent";
      return known.notable;
    }
    if (!notable && !(own && kind === "in-flight")) return false;
    if (this.#effects.size < MOST_KEPT * (own ? 2 : 1) || this.#makeRoom())
      this.#effects.set(effect.id, { effect, own, notable });
    else if (notable) this.#unkept.effects++;
    return false;
  }

  refused(refused: Refused): void {
    this.#refusals.add(refused.key, refused);
  }

  /** Failures of one origin and cause are told as one. One that speaks of a change is never hidden behind another. */
  failed(read: FailedRead): void {
    const { origin, error, followsChange, message, own } = read;
    this.#failures.add(JSON.stringify([origin, error, followsChange && message]), {
      ...read,
      own: own || followsChange,
    });
  }

  /** Without a state, it forgets the download. */
  download(id: string, download?: DownloadState): void {
    if (download === undefined) this.#downloads.delete(id);
    else if (this.#downloads.size < MOST_KEPT || this.#downloads.has(id)) this.#downloads.set(id, download);
    else if (download.state === "landed") this.#unkept.downloads++;
  }

  /** For an item that is worded already. It is never only counted: what does not fit comes with the next result. */
  add(news: News): void {
    if (this.#others.length < MOST_KEPT) this.#others.push(news);
  }

  /**
   * Gives the news, once. After a call that `failed`, the agent may think that nothing was done, so it also hears of
   * its own effects that were simply answered.
   */
  take(failed: boolean, isAwaited: (effect: string) => boolean): TakenNews {
    const effects = this.#takeEffects(failed);
    const refusals = this.#refusals.take(MOST_TOLD.refusals, refusalNews);
    const failures = this.#failures.take(MOST_TOLD.failures, failureNews);
    const downloads = [...this.#downloads.values()];
    const told = effects.slice(0, MOST_TOLD.effects);
    const news = [
      ...told.flatMap((group) =>
        group.slice(0, 1).map((first) => effectNews(first, group.length, isAwaited(first.id))),
      ),
      ...this.#others.splice(0, MOST_TOLD.others),
      ...refusals.news,
      ...failures.news,
      ...downloads.slice(0, MOST_TOLD.downloads).map(downloadNews),
      ...moreNews(
        this.#unkept.effects + effects.slice(MOST_TOLD.effects).flat().length,
        refusals.more,
        failures.more,
        this.#unkept.downloads + downloads.slice(MOST_TOLD.downloads).length,
      ),
    ];
    this.#downloads.clear();
    this.#unkept = { effects: 0, downloads: 0 };
    return { news, effects: told.flat() };
  }

  /** In groups of one action and one fate, the holder's own first. */
  #takeEffects(failed: boolean): Effect[][] {
    const groups = new Map<string, Effect[]>();
    for (const followed of [...this.#effects.values()].toSorted((a, b) => Number(b.own) - Number(a.own))) {
      const { effect, own, notable, told } = followed;
      const kind = newsKindOf(effect);
      // The ledger reports an applied effect again, once it has been told.
      if (kind === "settled" && effect.state !== "applied") this.#effects.delete(effect.id);
      const changed = told?.state !== effect.state || newsKindOf(told) !== kind;
      const isNews = changed && (kind !== "settled" || notable || (failed && effect.state === "answered"));
      if (!isNews) continue;
      Object.assign(followed, { told: effect, notable: true });
      const key = JSON.stringify([own, kind, effect.state, effect.status, effect.action ?? effect.url]);
      groups.set(key, [...(groups.get(key) ?? []), effect]);
    }
    return [...groups.values()];
  }

  /** Forgets an effect that was simply answered, or whose end has been told. A doubt's reconciling is news anyway. */
  #makeRoom(): boolean {
    for (const [id, { effect, notable, told }] of this.#effects)
      if (
        told
          ? told.state === effect.state && told.state !== "held" && told.state !== "in-flight"
          : !notable && effect.state === "answered"
      )
        return this.#effects.delete(id);
    return false;
  }
}

function moreNews(effects: number, refusals: number, failures: number, downloads: number): News[] {
  const parts = [
    effects > 0 ? [`${effects} more effects were held, in doubt or settled: "effects" lists them.`] : [],
    refusals > 0 ? [`${refusals} more requests were refused, so the page may be incomplete.`] : [],
    failures > 0 ? [`${failures} more reads failed on the network.`] : [],
    downloads > 0 ? [`${downloads} more downloads began or ended.`] : [],
  ].flat();
  return parts.length === 0
    ? []
    : [{ kind: "more", text: parts.join(" "), count: effects + refusals + failures + downloads }];
}
