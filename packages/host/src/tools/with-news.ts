import { LaneproofError, type News, parseShape, type Standing, type ToolResult } from "@laneproof/core";
import { Type } from "typebox";
import type { Lane } from "../lane/lane.ts";
import type { CallEnd } from "../lane/news.ts";
import { LIMITS } from "../runtime/limits.ts";

export interface Listener {
  readonly lane: Lane;
  /** The caller's epoch and token. For a pass: those of its holder's current lease, or undefined between leases. */
  standing(): Standing | undefined;
  readonly abandoned: AbortSignal;
  /** A relay's call does not make the tools a client of the lane, unless it uses the browser. */
  readonly relayed: boolean;
}

const MOST_WAIT_MS = 50_000;

/** Not a tool that an agent is offered: it is how a relay gets the news for another server's results. */
export const NEWS_CALL = "news";

const NewsCallSchema = Type.Object(
  {
    failed: Type.Optional(Type.Boolean()),
    settle: Type.Optional(Type.Boolean()),
    known: Type.Optional(Type.Array(Type.String({ maxLength: 100 }), { maxItems: LIMITS.heldRequests })),
    waitMs: Type.Optional(Type.Integer({ minimum: 0, maximum: MOST_WAIT_MS })),
  },
  { additionalProperties: false },
);

/** Adds the caller's news to a call's result, or to its error's details. */
export async function withNews(listener: Listener, call: () => Promise<ToolResult>): Promise<ToolResult> {
  const before = listener.lane.news.downloadsBegun;
  const heard = listener.relayed;
  let result: ToolResult;
  try {
    result = await call();
  } catch (error) {
    if (!(error instanceof LaneproofError)) throw error;
    const news = await takeNews(listener, { failed: true, hasty: false, heard });
    if (news.length === 0) throw error;
    const { code, message, status, details } = error;
    throw new LaneproofError(code, message, { status, details: { ...details, news }, cause: error });
  }
  const downloadsBefore = result.download ? before : undefined;
  const news = await takeNews(listener, { failed: false, hasty: false, heard, downloadsBefore });
  return news.length === 0 ? result : { ...result, news };
}

/** With `known`, it takes no news, and gives the held requests that a call may be stuck behind. */
export async function answerRelay(listener: Listener, body: unknown): Promise<ToolResult> {
  const {
    failed = false,
    settle = false,
    known,
    waitMs = 0,
  } = parseShape(NewsCallSchema, body, `The call of "${NEWS_CALL}"`);
  const { lane, abandoned } = listener;
  const holder = holderOf(listener);
  const done = { outcome: "done", effects: [] } satisfies ToolResult;
  if (holder === undefined) return { ...done, control: "away" };
  if (known) return { ...done, waiting: await lane.news.waiting(holder, known, waitMs, abandoned) };
  return { ...done, news: await takeNews(listener, { failed, hasty: settle, heard: true }) };
}

/** News stays where it is unless the caller is still there, and holds the lane. */
async function takeNews(listener: Listener, end: CallEnd): Promise<News[]> {
  const { lane, abandoned } = listener;
  const holder = holderOf(listener);
  if (holder === undefined) return [];
  const slow = await lane.news.gather(holder, end, abandoned);
  return abandoned.aborted || holderOf(listener) !== holder
    ? []
    : lane.news.take(holder, { ...end, failed: end.failed || slow });
}

function holderOf(listener: Listener): string | undefined {
  const { lane } = listener;
  const standing = listener.standing();
  return standing && !lane.refusal(standing) && "holder" in lane.lease ? lane.lease.holder : undefined;
}
