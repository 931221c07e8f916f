import { unescape } from "node:querystring";
import { setAwakeTimeout } from "../runtime/awake-clock.ts";

/** How long a redirect that nobody has followed is still known. */
const REMEMBERED_MS = 30_000;

interface Awaited<Chain> {
  readonly chain: Chain;
  readonly timers: NodeJS.Timeout[];
}

/** The redirects that a lane's browser is about to follow. A request is matched to one by its URL alone. */
export class Redirects<Chain> {
  readonly #awaited = new Map<string, Awaited<Chain>[]>();

  /** `unfollowed` is called if no request has come after `ms`. One that comes later still matches. */
  expect(url: URL, chain: Chain, ms: number, unfollowed: () => void): void {
    const key = keyOf(url);
    const timers = [
      setAwakeTimeout(unfollowed, ms).unref(),
      // On the same clock, so that it never cancels the first.
      setAwakeTimeout(() => this.#remove(key, one), REMEMBERED_MS).unref(),
    ];
    const one: Awaited<Chain> = { chain, timers };
    this.#awaited.set(key, [...(this.#awaited.get(key) ?? []), one]);
  }

  peek(url: URL): Chain | undefined {
    return this.#awaited.size === 0 ? undefined : this.#awaited.get(keyOf(url))?.[0]?.chain;
  }

  /** The oldest chain that leads to `url` and `fits`. */
  take(url: URL, fits: (chain: Chain) => boolean): Chain | undefined {
    if (this.#awaited.size === 0) return undefined;
    const key = keyOf(url);
    const one = this.#awaited.get(key)?.find(({ chain }) => fits(chain));
    if (one) this.#remove(key, one);
    return one?.chain;
  }

  #remove(key: string, one: Awaited<Chain>): void {
    one.timers.forEach(clearTimeout);
    const rest = this.#awaited.get(key)?.filter((other) => other !== one) ?? [];
    if (rest.length === 0) this.#awaited.delete(key);
    else this.#awaited.set(key, rest);
  }
}

/** Chromium and Node escape a few characters differently, and Chromium may move an address to HTTPS. */
function keyOf({ host, pathname, search }: URL): string {
  return `${host}${unescape(pathname + search)}`;
}
