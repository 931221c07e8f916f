import { isInForce, type LaneOverview, type LanePages, patternOfOrigin } from "@laneproof/core";
import { queryTabs } from "../browser/contexts/query-tabs.ts";
import type { Lane } from "../lane/lane.ts";

export const OVERVIEW_PATH = "/v1/console/lanes";

const MOST_REFUSED_SHOWN = 3;
const EVENTS_SEARCHED = 100;

/** A page chooses its own title and address, and a data: URL can run to megabytes. */
const MOST_TITLE = 300;
const MOST_URL = 4000;

export function overviewOf(lane: Lane): LaneOverview {
  const takeover = lane.control.overview;
  const refused = lane.events
    .slice(-EVENTS_SEARCHED)
    .flatMap((event) =>
      event.kind === "refused" && event.door === "network" && event.needs === "allow" ? [event.subject] : [],
    )
    // A page chooses these, and a host with a comma in it would be admitted as a list.
    .filter((origin) => patternOfOrigin(origin) !== undefined && !takeover?.admitted.includes(origin));
  return {
    ...lane.status(),
    humanRequest: lane.presentation.humanRequest,
    takeover,
    logged: lane.logged,
    grants: lane.grants.all.filter((grant) => grant.state === "waiting" || isInForce(grant)),
    refusedOrigins: [...new Set(refused.toReversed())].slice(0, MOST_REFUSED_SHOWN),
  };
}

export async function pagesOf({ browser, presentation, control }: Lane): Promise<LanePages> {
  const titles = new Map((await queryTabs(browser.chromium)).map(({ targetId, title }) => [targetId, title]));
  return {
    pages: browser.pages().map(({ targetId, title, url, ...more }) => ({
      id: targetId,
      title: (titles.get(targetId) ?? title).slice(0, MOST_TITLE),
      url: url.slice(0, MOST_URL),
      offered: presentation.offered.has(targetId),
      group: presentation.groups.get(targetId),
      ...control.marksOf(targetId, more),
    })),
    active: presentation.activePageId,
    activations: presentation.activations,
  };
}
