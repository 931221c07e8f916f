import { type Effect, withoutValues } from "@laneproof/core";

/** A page can start any number of requests, and a lane cause any number of effects. The oldest are forgotten. */
const MOST_KEPT = 1000;

export interface PageRequest {
  readonly pageId: string;
  readonly method: string;
  readonly url: string;
  /** Whether it loads the page's top document, so that the page answers nothing until it ends. */
  readonly blocksPage: boolean;
}

interface Match {
  readonly effect: Effect;
  readonly request: PageRequest | undefined;
}

/**
 * Tells which page sent an effect. The browser reports a page's requests and the network door the effects, in either
 * order, and only the method and the address join the two. Requests that are alike are paired in the order of their start.
 */
export class EffectPages {
  /** The requests under way that have no effect yet, by their CDP id. Two sessions on one page report the same id. */
  readonly #requests = new Map<string, { readonly request: PageRequest; paired: boolean }>();
  readonly #effects = new Map<string, Match>();
  /** The effects whose request the browser may still report. */
  readonly #unpaired = new Set<string>();

  /** Undefined for a worker's request, a WebSocket message, and a page that no tool has used. */
  pageOf(effect: Effect): string | undefined {
    return this.#effects.get(effect.id)?.request?.pageId;
  }

  /** Whether the page's navigation waits for an approval. */
  isBlocked(pageId: string): boolean {
    return [...this.#effects.values()].some(
      ({ effect, request }) => effect.state === "held" && request?.pageId === pageId && request.blocksPage,
    );
  }

  /** Returns the effect that the request turns out to be, if that came first. */
  requestStarted(id: string, request: PageRequest): Effect | undefined {
    const known = this.#requests.get(id)?.request;
    // A redirect keeps the id.
    if (known?.url === request.url && known.method === request.method) return undefined;
    const effect = [...this.#unpaired]
      .flatMap((effectId) => this.#effects.get(effectId)?.effect ?? [])
      .find((one) => isSame(one, request));
    keep(this.#requests, id, { request, paired: effect !== undefined });
    if (effect === undefined) return undefined;
    this.#unpaired.delete(effect.id);
    this.#effects.set(effect.id, { effect, request });
    return effect;
  }

  requestEnded(id: string): void {
    this.#requests.delete(id);
  }

  /** An effect that is still unpaired when a call ends must not take the request of a later call. */
  forgetUnpaired(): void {
    this.#unpaired.clear();
  }

  hear(effect: Effect): void {
    const known = this.#effects.get(effect.id);
    if (known) return void this.#effects.set(effect.id, { ...known, effect });
    const started = [...this.#requests.values()].find((one) => !one.paired && isSame(effect, one.request));
    keep(this.#effects, effect.id, { effect, request: started?.request });
    if (started) started.paired = true;
    else if (this.#unpaired.size < MOST_KEPT) this.#unpaired.add(effect.id);
  }
}

/** The query is left out, since the door may take a token from it. */
function isSame(effect: Effect, { method, url }: PageRequest): boolean {
  if ((effect.sentAs ?? effect.method) !== method || !URL.canParse(url)) return false;
  return withoutValues(new URL(url)).split("?")[0] === effect.url.split("?")[0];
}

function keep<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  const [oldest = ""] = map.keys();
  if (map.size > MOST_KEPT) map.delete(oldest);
}
