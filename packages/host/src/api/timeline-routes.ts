import {
  composeRecordSoFar,
  EndedLanesSchema,
  LaneproofError,
  LaneRecordSoFarSchema,
  PAGE_LENGTH,
  parsePageQuery,
  parseTimelineQuery,
  showEffect,
  storyOf,
  summaryOf,
  TIMELINE_KINDS,
  timelineOf,
  TimelineSchema,
  type TimelineSources,
} from "@laneproof/core";
import { Type } from "typebox";
import { LANE_ID, storedLane } from "./lane-routes.ts";
import { type ApiCall, route } from "./route.ts";

const PAGE = {
  q: Type.String({ description: "Words, all of which an entry must have, in any case." }),
  before: Type.String({ description: "The `next` of the page before." }),
  limit: Type.Integer({ minimum: 1, maximum: PAGE_LENGTH.most, default: PAGE_LENGTH.usual }),
};
const kind = Type.String({ description: `Any of ${TIMELINE_KINDS.join(", ")}, with commas between them.` });

export const TIMELINE_ROUTES = [
  route("lane.list-ended", "GET /v1/ended-lanes", "List the lanes that have ended")
    .schema({ query: PAGE, answer: EndedLanesSchema })
    .handle(async ({ services, query }) => {
      const { lanes, next } = await services.store.lanes.ended(parsePageQuery(query));
      return { lanes: lanes.map(summaryOf), next };
    }),
  route("lane.timeline", "GET /v1/lanes/:id/timeline", "Tell what happened in a lane, also after its end")
    .schema({ params: LANE_ID, query: { ...PAGE, kind }, answer: TimelineSchema })
    .handle(async (call) => {
      const query = parseTimelineQuery(call.query);
      return timelineOf(await sourcesOf(call), query);
    }),
  route(
    "lane.record-so-far",
    "GET /v1/lanes/:id/record-so-far",
    "Get what an open lane's record would hold now",
  )
    .schema({ params: LANE_ID, answer: LaneRecordSoFarSchema })
    .handle(async (call) => {
      const { story, effects, ended } = await sourcesOf(call);
      if (ended) throw new LaneproofError("UNAVAILABLE", "That lane has ended. Get its record instead.");
      return composeRecordSoFar(story, new Date().toISOString(), [...effects]);
    }),
];

/** The effects are the ledger's, which has the outcomes that came after the record. */
async function sourcesOf({ services, id }: ApiCall): Promise<TimelineSources> {
  const effects = (await services.ledger.ofLane(id)).map(showEffect);
  const lane = services.lanes.find(id);
  if (lane) return { story: lane.story, effects };
  const { facts, record } = await storedLane(services, id);
  if (record) return { story: storyOf(record), effects, ended: record.ended };
  return { story: await services.store.lanes.story(facts), effects };
}
