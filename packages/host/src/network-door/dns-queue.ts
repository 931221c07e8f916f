import type { Signal } from "../runtime/signals.ts";
import type { Resolver } from "./route.ts";

/** Node runs two DNS lookups at a time for the whole process, first come first served, and can cancel none. */
const AT_ONCE = 2;

/** Queues one lane's DNS lookups separately, so that its slow names do not delay other lanes for long. */
export function queuedResolver(resolve: Resolver, closed: Signal): Resolver {
  const underWay = new Map<string, Promise<string[]>>();
  const waiting: (() => void)[] = [];
  let running = 0;
  const lookUp = async (hostname: string): Promise<string[]> => {
    if (running < AT_ONCE) running++;
    else await new Promise<void>((go) => waiting.push(go));
    try {
      closed.throwIfAborted();
      return await resolve(hostname);
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
  return (hostname) => {
    const answer = underWay.get(hostname) ?? lookUp(hostname).finally(() => underWay.delete(hostname));
    underWay.set(hostname, answer);
    return answer;
  };
}
