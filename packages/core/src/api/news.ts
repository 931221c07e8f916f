import { Type } from "typebox";
import { NewsSchema, WaitingSchema } from "./news-items.ts";

/** The tools that `run` adds to another server's. None of them uses the browser. */
export const RELAYED_TOOLS: readonly string[] = [
  "effects",
  "different_change",
  "request_permission",
  "request_human",
  "wait_for_control",
  "secrets",
];

export const NEWS_RESULT_FIELDS = {
  news: Type.Optional(
    Type.Array(NewsSchema, {
      description: "What the lane held, refused, downloaded or has in doubt since the last result.",
    }),
  ),
  waiting: Type.Optional(
    Type.Array(WaitingSchema, {
      description: "For a relay: the held requests that a call may be stuck behind.",
    }),
  ),
};
