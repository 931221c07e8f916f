import {
  ActivateSchema,
  AdmitSchema,
  asEpoch,
  EmptySchema,
  HandBackSchema,
  LaneOverviewSchema,
  LanePagesSchema,
  parseOrigins,
  TakeoverSchema,
  UnsavedSchema,
} from "@laneproof/core";
import { OVERVIEW_PATH, overviewOf, pagesOf } from "../console-server/overview.ts";
import { ConsoleLinkSchema, HandedBackSchema, OverviewListSchema, TakenOverSchema } from "./answers.ts";
import { LANE_ID, liveLane } from "./lane-routes.ts";
import { route } from "./route.ts";

export const LINK_PATH = "/v1/console/links";

export const CONSOLE_ROUTES = [
  route("console.link", `POST ${LINK_PATH}`, "Get a link that signs in to the console")
    .schema({ body: EmptySchema, status: 201, answer: ConsoleLinkSchema })
    .handle(({ services, authorization }) => {
      const { code, expiresAt } = services.consoles.signIns.link(authorization);
      // The code is in the fragment, which a browser sends to no server and puts in no Referer.
      return { path: `/console/#code=${code}`, expiresAt };
    }),
  route("console.lanes", `GET ${OVERVIEW_PATH}`, "List the open lanes as the console shows them")
    .schema({ answer: OverviewListSchema })
    .handle(({ services }) => ({ lanes: services.lanes.all().map(overviewOf) })),
  route("lane.pages", "GET /v1/lanes/:id/pages", "List a lane's pages")
    .schema({ params: LANE_ID, answer: LanePagesSchema })
    .handle(async ({ services, id }) => pagesOf(await liveLane(services, id))),
  route("lane.activate", "POST /v1/lanes/:id/activate", "Bring a page to the front")
    .schema({ params: LANE_ID, body: ActivateSchema, answer: LanePagesSchema })
    .handle(async ({ services, id, body: { page } }) => {
      const lane = await liveLane(services, id);
      await lane.presentation.activate(page);
      lane.presentation.offered.delete(page);
      return pagesOf(lane);
    }),
  route("lane.unsaved", "GET /v1/lanes/:id/unsaved", "Tell what loading a lane's pages afresh would lose")
    .schema({ params: LANE_ID, answer: UnsavedSchema })
    .handle(async ({ services, id }) => (await liveLane(services, id)).control.unsaved()),
  route("lane.takeover", "POST /v1/lanes/:id/takeover", "Take a lane over for a person")
    .schema({ params: LANE_ID, body: TakeoverSchema, answer: TakenOverSchema })
    .handle(async ({ services, id, body: { epoch, pages = "reload", admit = [] }, trace }) => {
      const change = { epoch: asEpoch(epoch), pages, admit: parseOrigins("admit", admit) };
      const lane = await liveLane(services, id);
      return lane.notingRefusal("takeover", () => lane.control.takeOver(change, trace));
    }),
  route("lane.admit", "POST /v1/lanes/:id/admit", "Admit more origins during a takeover")
    .schema({ params: LANE_ID, body: AdmitSchema, answer: LaneOverviewSchema })
    .handle(async ({ services, id, body }) => {
      const lane = await liveLane(services, id);
      await lane.control.admit(asEpoch(body.epoch), parseOrigins("admit", body.admit));
      return overviewOf(lane);
    }),
  route("lane.hand-back", "POST /v1/lanes/:id/hand-back", "Hand a lane back after a takeover")
    .schema({ params: LANE_ID, body: HandBackSchema, answer: HandedBackSchema })
    .handle(async ({ services, id, body: { epoch, pages = "keep", ...wishes }, trace }) => {
      const change = { epoch: asEpoch(epoch), pages, ...wishes };
      const lane = await liveLane(services, id);
      return lane.notingRefusal("hand-back", () => lane.control.handBack(change, trace));
    }),
  route("lane.dismiss", "POST /v1/lanes/:id/dismiss", "Dismiss a lane's request for a person")
    .schema({ params: LANE_ID, body: EmptySchema, answer: LaneOverviewSchema })
    .handle(async ({ services, id }) => {
      const lane = await liveLane(services, id);
      lane.presentation.humanRequest = undefined;
      return overviewOf(lane);
    }),
];
