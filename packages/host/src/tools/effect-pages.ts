import { type Effect, withoutValues } from "@laneproof/core";

/** A page can start any number of requests, and a lane cause any number of effects. The oldest are forgotten. */
const MOST_KEPT = 1000;

/** How long after an effect the browser may still report its request. A later one is another request. */
const LATE_MS = 2000;

export interface PageRequest {
  /** Its CDP id, which is the same in each session on the page, and after a redirect. */
  readonly id: string;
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
  /** The requests under way, by their id. */
  readonly #requests = new Map<string, { readonly request: PageRequest; paired: boolean }>();
  readonly #effects = new Map<string, Match>();
  /** The effects whose request the browser may still report, each with when it was heard of. */
  readonly #unpaired = new Map<string, number>();

  /** Undefined for a worker's request, a WebSocket message, and a page that no tool has used. */
  pageOf(effect: Effect): string | undefined {
    return this.#effects.get(effect.id)?.request?.pageId;
  }

  /** Whether the page's navigation waits for an approval. */
  isBlocked(pageId: string): boolean {
    return [...this.#effects.values()].some(
      ({ effect, request }) =>
        effect.state === "held" &&
        request?.pageId === pageId &&
        request.blocksPage &&
        this.#requests.has(request.id),
    );
  }

  /** Returns the effect that the request turns out to be, if that came first. */
  requestStarted(request: PageRequest, now: number): Effect | undefined {
    const { id } = request;
    const known = this.#requests.get(id)?.request;
    if (known?.url === request.url && known.method === request.method) return undefined;
    for (const [effectId, at] of this.#unpaired) if (now - at > LATE_MS) this.#unpaired.delete(effectId);
    const effect = [...this.#unpaired.keys()]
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

  hear(effect: Effect, now: number): void {
    const known = this.#effects.get(effect.id);
    if (known) return void this.#effects.set(effect.id, { ...known, effect });
    const started = [...this.#requests.values()].find((one) => !one.paired && isSame(effect, one.request));
    keep(this.#effects, effect.id, { effect, request: started?.request });
    if (started) started.paired = true;
    else keep(this.#unpaired, effect.id, now);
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
