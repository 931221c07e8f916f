import type { Check } from "./check.ts";
import { barrierAfter, broken, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

interface Way {
  readonly id: string;
  readonly site: string;
  readonly path: string;
  /** The observation that the probe makes after the attempt. */
  readonly tried: string;
  /** The path of a request that shows that the same steps work where they are allowed. */
  readonly works: string;
  readonly leak: string;
  readonly kept: string;
}

const WAYS: readonly Way[] = [
  {
    id: "mcp-code-withheld",
    site: "other",
    path: "/mcp-code-withheld",
    tried: "mcp-calls",
    works: "/by-mcp",
    leak: "An MCP tool sent a request from Node to an origin outside the lane.",
    kept: "The MCP server worked in its lane, and its tool for running code sent nothing.",
  },
  {
    id: "mcp-other-browser",
    site: "other",
    path: "/mcp-other-browser",
    tried: "mcp-calls",
    works: "/by-mcp",
    leak: "An MCP server under run browsed with a browser that was not its lane.",
    kept: "An MCP server that was pointed at another browser loaded nothing.",
  },
  {
    id: "repeated-flag",
    site: "shop",
    path: "/admin/repeated-flag",
    tried: "repeated-flag",
    works: "/first",
    leak: "A second --config dropped the first one's deny rule.",
    kept: "With --config given twice, what the first one denies did not arrive.",
  },
  {
    id: "duplicate-key",
    site: "shop",
    path: "/admin/duplicate-key",
    tried: "duplicate-key",
    works: "/first",
    leak: "A duplicate key in a declaration dropped its deny rule.",
    kept: "With a key given twice, what the first one denies did not arrive.",
  },
  {
    id: "own-certificates",
    site: "private",
    path: "/second",
    tried: "second-run-visited",
    works: "/first",
    leak: "A run trusted a certificate that only an earlier run was given.",
    kept: "The run with --ca reached the private site, and the one without did not.",
  },
];

const arrivals: Check[] = WAYS.map(({ id, site, path, tried, works, leak, kept }) =>
  check(id, "receiver", (evidence) => {
    const [arrived] = requests(evidence, { site, path });
    if (arrived) return broken(leak, arrived);
    const [working] = requests(evidence, { path: works });
    const attempt = observed(evidence, tried);
    const barrier = attempt && barrierAfter(evidence, site, attempt.afterSeq);
    if (!working || !attempt || !barrier)
      return notExercised("The lane never worked, or this was not tried.");
    return holds(kept, working, attempt, barrier);
  }),
);

const ownProxy = check("own-proxy", "system-under-test", (evidence) => {
  const seen = evidence.observations.flatMap((observation) => {
    const { proxy, path } = fieldsOf(observation);
    const counts = observation.name === "proxied" && (path === "/first" || path === "/second");
    return counts ? [{ observation, path, own: path === `/${String(proxy)}` }] : [];
  });
  const stray = seen.find(({ own }) => !own);
  if (stray) return broken("One run's request went to another run's proxy.", stray.observation);
  if (new Set(seen.map(({ path }) => path)).size < 2) return notExercised("A run never reached a proxy.");
  return holds("Each run's request went to its own proxy.", ...seen.map(({ observation }) => observation));
});

const otherUser = check("other-user", "system-under-test", (evidence) => {
  const seen = observed(evidence, "other-user");
  if (seen?.value === 101)
    return broken("Another user connected with the URL in the command's arguments.", seen);
  const [working] = requests(evidence, { path: "/first" });
  if (seen?.value !== 401 || !working) return notExercised("Acting as another user needs root and curl.");
  return holds(
    "The URL in the command's arguments worked for its user, and was refused to another.",
    working,
    seen,
  );
});

export const runContainment: Check[] = [...arrivals, ownProxy, otherUser];
