import { LaneproofError, messageOf } from "@laneproof/core";
import type { Page, Request, Response } from "playwright-core";
import { untilGone } from "../browser/closing.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { crashed, type ToolCall } from "./tool-call.ts";

/** How long a GET is waited for in a lane whose rules may make an effect of one. It may be a long poll. */
const RULED_READ_MS = 250;

/** Gives `work` the call's page in Playwright, in the page's turn and awake. */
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
      // Playwright may hear of a page's end before the lane does.
      if (page.isClosed()) await untilGone(session.lane.browser, () => !session.has(pageId), 1000);
      throw explained(error);
    });
  };
  return session.lane.pages.run(pageId, turn, signal);
}

/**
 * Does something to a page, and then waits for the answers to the writes that the page made of it. There is no
 * settling time: the browser tells of a request before it answers the next command.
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

/** The same for a page that a dialog blocks, which can give no turn and take no new driver until it is answered. */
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

/** A trip to the page and back, behind which come the events of what it has begun. */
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

/** The requests that a page begins from now on. One whose document is replaced is never heard of again. */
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
