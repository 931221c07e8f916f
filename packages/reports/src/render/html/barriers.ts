import { counted, type Evidence } from "@laneproof/verify";
import { clipped } from "../text/wording.ts";
import type { Stretch } from "./sequence.ts";

const MOST_PATHS = 6;
const UNMARKED = " That includes any set-up, which this proof does not mark.";

/** What had reached one site. */
interface Arrivals {
  readonly counts: Map<string, number>;
  readonly paths: Set<string>;
  inSetUp: number;
}

/** A barrier is cited for what came before it, so this says what did. By the barrier's pointer. */
export function explainBarriers(
  { receiver, setUp: marked }: Evidence,
  stretches: readonly Stretch[],
): Map<string, string> {
  const explained = new Map<string, string>();
  const sites = new Map<string, Arrivals>();
  for (const { setUp, items } of stretches) {
    for (const { source, index, pointer } of items) {
      const entry = source === "receiver" ? receiver[index] : undefined;
      if (!entry) continue;
      const { site, kind, method, path } = entry;
      const arrivals: Arrivals = sites.get(site) ?? { counts: new Map(), paths: new Set(), inSetUp: 0 };
      sites.set(site, arrivals);
      if (kind === "barrier")
        explained.set(pointer, inWords(arrivals) + (marked || arrivals.counts.size === 0 ? "" : UNMARKED));
      if (!["request", "connection", "datagram", "message"].includes(kind)) continue;
      if (setUp) {
        arrivals.inSetUp += 1;
        continue;
      }
      arrivals.counts.set(kind, (arrivals.counts.get(kind) ?? 0) + 1);
      if (kind === "request" && arrivals.paths.size <= MOST_PATHS)
        arrivals.paths.add(clipped(`${method} ${path}`, 60));
    }
  }
  return explained;
}

function inWords({ counts, paths, inSetUp }: Arrivals): string {
  const some = [...paths].map((path, at) => (at < MOST_PATHS ? path : "and others")).join(", ");
  const kinds = [...counts].map(
    ([kind, count]) => `${counted(count, kind)}${kind === "request" ? ` (${some})` : ""}`,
  );
  const apart = inSetUp > 0 ? ", apart from the set-up" : "";
  return `The site was still listening. Until here${apart}, it had received ${kinds.join(", ") || "nothing"}.`;
}
