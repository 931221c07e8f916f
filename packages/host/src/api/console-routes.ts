import {
  ActivateSchema,
  AdmitSchema,
  asEpoch,
  EmptySchema,
  HandBackSchema,
  type LaneOverview,
  type LanePages,
  parseOrigins,
  parseShape,
  TakeoverSchema,
} from "@laneproof/core";
import { OVERVIEW_PATH, overviewOf, pagesOf } from "../console-server/overview.ts";
import type { ChangedHands } from "../lane/human-control.ts";
import type { OverviewList } from "./answers.ts";
import { liveLane } from "./lane-routes.ts";
import type { ApiCall, Route } from "./route.ts";

export const LINK_PATH = "/v1/console/links";

const who = "operator";
const SIGNS_IN = ["operator", "admin", "approver", "auditor"] as const;

export const CONSOLE_ROUTES = [
  { method: "POST", path: LINK_PATH, name: "console.link", who: SIGNS_IN, status: 201, answer: link },
  { method: "GET", path: OVERVIEW_PATH, name: "console.lanes", who: SIGNS_IN, answer: overview },
  { method: "GET", path: "/v1/lanes/:id/pages", name: "lane.pages", who, answer: pages },
  { method: "POST", path: "/v1/lanes/:id/activate", name: "lane.activate", who, answer: activate },
  { method: "POST", path: "/v1/lanes/:id/takeover", name: "lane.takeover", who, answer: takeover },
  { method: "POST", path: "/v1/lanes/:id/admit", name: "lane.admit", who, answer: admit },
  { method: "POST", path: "/v1/lanes/:id/hand-back", name: "lane.hand-back", who, answer: giveBack },
  { method: "POST", path: "/v1/lanes/:id/dismiss", name: "lane.dismiss", who, answer: dismiss },
] as const satisfies readonly Route[];

/** The code is in the fragment, which a browser sends to no server and puts in no Referer. */
function link({ services, authorization, body }: ApiCall): { path: string; expiresAt: number } {
  parseShape(EmptySchema, body, "The body");
  const { code, expiresAt } = services.consoles.signIns.link(authorization);
  return { path: `/console/#code=${code}`, expiresAt };
}

function overview({ lanes }: ApiCall): OverviewList {
  return { lanes: lanes.all().map(overviewOf) };
}

async function pages({ services, id }: ApiCall): Promise<LanePages> {
  return pagesOf(await liveLane(services, id));
}

async function activate({ services, id, body }: ApiCall): Promise<LanePages> {
  const { page } = parseShape(ActivateSchema, body, "The body");
  const lane = await liveLane(services, id);
  await lane.presentation.activate(page);
  lane.presentation.offered.delete(page);
  return pagesOf(lane);
}

async function takeover({ services, id, body, trace }: ApiCall): Promise<ChangedHands> {
  const { epoch, pages = "reload", admit = [] } = parseShape(TakeoverSchema, body, "The body");
  const change = { epoch: asEpoch(epoch), pages, admit: parseOrigins("admit", admit) };
  const lane = await liveLane(services, id);
  return lane.notingRefusal("takeover", () => lane.control.takeOver(change, trace));
}

async function admit({ services, id, body }: ApiCall): Promise<LaneOverview> {
  const asked = parseShape(AdmitSchema, body, "The body");
  const lane = await liveLane(services, id);
  lane.control.admit(asEpoch(asked.epoch), parseOrigins("admit", asked.admit));
  return overviewOf(lane);
}

async function giveBack({ services, id, body, trace }: ApiCall): Promise<ChangedHands> {
  const { epoch, pages = "keep" } = parseShape(HandBackSchema, body, "The body");
  const lane = await liveLane(services, id);
  return lane.notingRefusal("hand-back", () =>
    lane.control.handBack({ epoch: asEpoch(epoch), pages }, trace),
  );
}

async function dismiss({ services, id, body }: ApiCall): Promise<LaneOverview> {
  parseShape(EmptySchema, body, "The body");
  const lane = await liveLane(services, id);
  lane.presentation.humanRequest = undefined;
  return overviewOf(lane);
}
