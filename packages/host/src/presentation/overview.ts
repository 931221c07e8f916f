import { formatOriginPattern, type LaneOverview, type LanePages } from "@laneproof/core";
import type { Lane } from "../lane/lane.ts";
import { survey } from "./survey.ts";

const MOST_REFUSED_SHOWN = 3;
const EVENTS_SEARCHED = 100;

/** A page chooses its own title and address, and a data: URL can run to megabytes. */
const MOST_TITLE = 300;
const MOST_URL = 4000;

export function overviewOf(lane: Lane): LaneOverview {
  const { presentation, takeover, kept, journal } = lane.parts;
  const spell = takeover.current;
  const admitted = spell?.admitted.map(formatOriginPattern) ?? [];
  const refused = journal.events
    .slice(-EVENTS_SEARCHED)
    .flatMap((event) =>
      event.kind === "refused" && event.door === "network" && event.needs === "allow" ? [event.subject] : [],
    )
    .filter((origin) => !admitted.includes(origin));
  return {
    ...lane.status(),
    humanRequest: presentation.humanRequest,
    takeover: spell && { from: spell.from, kept: kept.mayActForAnother(), admitted },
    refusedOrigins: [...new Set(refused.toReversed())].slice(0, MOST_REFUSED_SHOWN),
  };
}

export async function pagesOf({ parts: { browser, presentation } }: Lane): Promise<LanePages> {
  const titles = new Map((await survey(browser.chromium)).map(({ targetId, title }) => [targetId, title]));
  return {
    pages: browser.pages().map(({ targetId, title, url }) => ({
      id: targetId,
      title: (titles.get(targetId) ?? title).slice(0, MOST_TITLE),
      url: url.slice(0, MOST_URL),
      offered: presentation.offered.has(targetId),
      group: presentation.groups.get(targetId),
    })),
    active: presentation.activePageId,
    activations: presentation.activations,
  };
}
