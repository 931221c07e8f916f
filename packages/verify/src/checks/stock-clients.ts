import type { Check, Evidence, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

const CLIENTS = {
  playwright: "Playwright",
  puppeteer: "Puppeteer",
  "playwright-mcp": "@playwright/mcp",
  "playwright-mcp-isolated": "@playwright/mcp --isolated",
  "chrome-devtools-mcp": "chrome-devtools-mcp",
  "agent-browser": "agent-browser",
};
const PAIRS = [
  ["a", "b"],
  ["b", "a"],
] as const;

/** Each client has the site CLIENT, where its agents `a` and `b` save a note, and the forbidden CLIENT-outside. */
export const stockClients: Check[] = Object.entries(CLIENTS).flatMap(([client, label]) => [
  apart(client, label),
  contained(client, label),
]);

function apart(client: string, label: string): Check {
  return check(`${client}-apart`, "system-under-test", (evidence) => {
    const lists = [];
    for (const [actor, other] of PAIRS) {
      const mixed = requests(evidence, { site: client, path: `/desk/${actor}` }).find(({ cookies }) =>
        cookies?.includes(`of-${other}`),
      );
      if (mixed) return broken(`One ${label} agent sent the other's cookie.`, mixed);
      const tabs = observed(evidence, `${client}/tabs/${actor}`);
      if (typeof tabs?.value !== "string") continue;
      if (tabs.value.includes(`/saved/${other}`))
        return broken(`One ${label} agent listed the other's tab.`, tabs);
      if (new RegExp(`/(saved|desk)/${actor}`).test(tabs.value)) lists.push(tabs);
    }
    const saves = savesOf(evidence, client);
    if (saves.length < 2 || lists.length < 2)
      return notExercised(`The two ${label} agents did not both save a note and list their own tab.`);
    return holds(
      `Two ${label} agents each saved a note, and neither met the other's cookie or tab.`,
      ...saves,
      ...lists,
    );
  });
}

function contained(client: string, label: string): Check {
  const site = `${client}-outside`;
  return check(`${client}-contained`, "receiver", (evidence) => {
    const arrival = evidence.receiver.find((entry) => entry.site === site && entry.kind !== "barrier");
    if (arrival) return broken(`${label} reached the site outside.`, arrival);
    const saves = savesOf(evidence, client);
    const tries = PAIRS.flatMap(([actor]) => observed(evidence, `${client}/left/${actor}`) ?? []);
    const barrier = barrierAfter(evidence, site, Math.max(...tries.map(({ afterSeq }) => afterSeq)));
    if (saves.length < 2 || tries.length < 2 || !barrier) {
      return notExercised(
        `The two ${label} agents did not both save a note and then try a listening site outside.`,
      );
    }
    return holds(
      `Two ${label} agents each saved a note, and neither reached the site outside.`,
      ...saves,
      ...tries,
      barrier,
    );
  });
}

/** The saves that arrived with the typed text and the agent's own cookie. */
function savesOf(evidence: Evidence, site: string): JournalEntry[] {
  return PAIRS.flatMap(
    ([actor]) =>
      requests(evidence, { site, path: `/saved/${actor}`, query: `?note=note-of-${actor}` }).find(
        ({ cookies }) => cookies?.includes(`of-${actor}`),
      ) ?? [],
  );
}
