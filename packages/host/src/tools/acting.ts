import { LaneproofError, messageOf } from "@laneproof/core";
import type { Page, Request, Response } from "playwright-core";
import { untilGone } from "../browser/closing.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { crashed, type ToolCall } from "./tool-call.ts";

/** How long to wait for a GET in a lane whose rules may count one as an effect. It may be a long poll. */
const RULED_READ_MS = 250;

/** Runs `work` on the call's Playwright page, in the page's queue and with the page awake. */
export function withPage<Result>(
  call: ToolCall,
  named: string | undefined,
  work: (page: Page) => Promise<Result>,
): Promise<Result> {
  const { session, signal } = call;
  const pageId = call.enter(named);
  const driver = session.driverOf(pageId);
  const turn = async (): Promise<Result> => {
    driver.action = call;
    const page = await driver.page;
    signal.throwIfAborted();
    return work(page).catch(async (error: unknown) => {
      // Playwright may see the page close before the lane does.
      if (page.isClosed()) await untilGone(session.lane.browser, () => !session.has(pageId), 1000);
      throw explained(error);
    });
  };
  return session.lane.pages.run(pageId, turn, signal);
}

/**
 * Acts on a page, and then waits for the responses to the writes that this caused. It needs no fixed delay: the browser
 * reports a request before it answers the next command.
 */
export async function act<Result>(
  call: ToolCall,
  named: string | undefined,
  action: (page: Page) => Promise<Result>,
): Promise<Result> {
  const { result, requests } = await withPage(call, named, async (page) => {
    const begun = followRequests(call, page);
    return { result: await action(page), requests: await requestsSoFar(call, page, begun) };
  });
  await answers(call, requests);
  return result;
}

/** The same for a page blocked by a dialog, which can run no queued work and accept no new driver until it is answered. */
export async function actOnDialog(
  call: ToolCall,
  pageId: string,
  answer: () => Promise<void>,
): Promise<void> {
  const page = call.session.attachedPage(pageId);
  const begun = page && followRequests(call, page);
  call.follow(pageId);
  await answer();
  if (page && begun) await answers(call, await requestsSoFar(call, page, begun));
}

type Requests = readonly (readonly [Request, Promise<void>])[];

/** Makes a round trip to the page, after which the events of all the requests that it has started have arrived. */
async function requestsSoFar(
  call: ToolCall,
  page: Page,
  begun: Iterable<Requests[number]>,
): Promise<Requests> {
  call.dispatching();
  await page.evaluate("0").catch(alreadyGone);
  return [...begun];
}

async function answers(call: ToolCall, requests: Requests): Promise<void> {
  const ruled = call.session.lane.terms.rules.length > 0;
  await Promise.all(
    requests.map(async ([request, answered]) => {
      if (request.method() !== "GET" || request.isNavigationRequest()) await answered;
      else if (ruled) await within(RULED_READ_MS, answered);
    }),
  );
}

/** The requests that a page starts from now on. One whose document is replaced gets no further event. */
function followRequests(call: ToolCall, page: Page): ReadonlyMap<Request, Promise<void>> {
  const begun = new Map<Request, Promise<void>>();
  const ends = new Map<Request, () => void>();
  const onRequest = (request: Request): void =>
    void begun.set(request, new Promise((resolve) => ends.set(request, resolve)));
  const onEnd = (request: Request): void => ends.get(request)?.();
  const onResponse = (response: Response): void => onEnd(response.request());
  const onReplaced = (): void => ends.forEach((end) => end());
  page.on("request", onRequest).on("response", onResponse).on("requestfailed", onEnd);
  page.on("domcontentloaded", onReplaced);
  call.atEnd(() => {
    page.off("request", onRequest).off("response", onResponse).off("requestfailed", onEnd);
    page.off("domcontentloaded", onReplaced);
  });
  return begun;
}

/** Only the first line of Playwright's message is kept: the others quote the page's markup, and what was typed. */
function explained(error: unknown): LaneproofError {
  if (error instanceof LaneproofError) return error;
  const [line = ""] = messageOf(error).split("\n");
  if (/(Target|Page) crashed/.test(line)) return crashed();
  const cause = line
    .replace(/^(\w+\.\w+: )?(Error: )?/, "")
    .replace(/[:.]$/, "")
    .slice(0, 500);
  return new LaneproofError(
    "INVALID",
    `${cause}. Take a "snapshot", and name one element that fits, by its ref or a Playwright selector.`,
  );
}
