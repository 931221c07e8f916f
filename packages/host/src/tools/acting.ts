import type { Page, Request, Response } from "playwright-core";
import type { Static, TObject, TProperties } from "typebox";
import { untilGone } from "../browser/closing.ts";
import { within } from "../runtime/deadline.ts";
import { EarlyEnd } from "./early-end.ts";
import { explained } from "./obstacles.ts";
import { PageAction } from "./page-action.ts";
import type { Action, PageDriver } from "./page-driver.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

/** How long to wait for a GET in a lane whose rules may count one as an effect. It may be a long poll. */
const RULED_READ_MS = 250;
/** How long to wait for a navigation or a tab that a page has asked for to begin. The browser may drop it without a word. */
const BEGIN_MS = 2000;

/** Runs `work` on the call's Playwright page, in the page's queue and with the page awake. */
export function withPage<Result>(
  call: ToolCall,
  named: string | undefined,
  work: (page: Page, driver: PageDriver) => Promise<Result>,
  action: Action = call,
): Promise<Result> {
  const { session, signal, activity } = call;
  const pageId = call.enter(named);
  if (activity.effects.isBlocked(pageId))
    throw new EarlyEnd("held", "The page answers nothing until then, so this call did nothing.");
  const driver = session.driverOf(pageId);
  driver.firstRef = activity.firstRefOf(pageId);
  activity.followDriver(pageId, driver.door);
  const turn = async (): Promise<Result> => {
    const page = await driver.begin(action);
    return work(page, driver).catch(async (error: unknown) => {
      // Playwright may see the page close before the lane does.
      if (page.isClosed()) await untilGone(session.lane.browser, () => !session.has(pageId), 1000);
      throw error instanceof EarlyEnd && !page.isClosed() ? error : explained(error);
    });
  };
  return session.lane.pages.run(pageId, turn, signal);
}

/** A tool that acts on a page. `check` refuses bad arguments before the page is asked anything. */
export function defineAction<Fields extends TProperties>(tool: {
  readonly name: string;
  readonly description: string;
  readonly fields: Fields;
  check?(call: ToolCall, args: Static<TObject<Fields>>): unknown;
  run(action: PageAction, page: Page, args: Static<TObject<Fields>>): Promise<object | void>;
}): Tool {
  const fields: TProperties = { ...tool.fields, page: PageId };
  return defineTool({
    ...tool,
    fields,
    async run(call, given) {
      const args = given as Static<TObject<Fields>> & { page?: string };
      const action = new PageAction(call);
      call.endAtTimeout = () => action.endAtTimeout();
      call.choose(args.page);
      await tool.check?.(call, args);
      return (await act(action, args.page, (page) => tool.run(action, page, args))) ?? {};
    },
  });
}

/**
 * Acts on a page, and then waits for the responses to the writes that this caused. It needs no fixed delay: the browser
 * reports a request before it answers the next command.
 */
async function act<Result>(
  action: PageAction,
  named: string | undefined,
  work: (page: Page) => Promise<Result>,
): Promise<Result> {
  const { call } = action;
  const turn = async (page: Page, driver: PageDriver): Promise<[Result | EarlyEnd, Requests]> => {
    const requestsSoFar = followPage(call, page, driver);
    const result = await work(page).catch((error: unknown) => {
      const failure = action.failed(error);
      if (failure instanceof EarlyEnd && failure.outcome === "partly-done") return failure;
      throw failure;
    });
    call.signal.throwIfAborted();
    action.finished();
    driver.stayAwake(() => call.session.lane.pages.keepAwake(call.pageId ?? ""));
    return [result, await requestsSoFar()];
  };
  const [result, requests] = await withPage(call, named, turn, action);
  await answers(call, requests);
  if (result instanceof EarlyEnd) throw result;
  return result;
}

/** The same for a page blocked by a dialog, which can run no queued work and accept no new driver until it is answered. */
export async function actOnDialog(
  call: ToolCall,
  pageId: string,
  answer: () => Promise<void>,
): Promise<void> {
  const page = call.session.attachedPage(pageId);
  const requestsSoFar = page && followPage(call, page, call.session.driverOf(pageId));
  call.follow(pageId);
  await answer();
  if (requestsSoFar) await answers(call, await requestsSoFar());
}

type Requests = readonly (readonly [Request, Promise<void>])[];

/** Returns the function that gives all the requests that the page has started from now until then. */
function followPage(call: ToolCall, page: Page, driver: PageDriver): () => Promise<Requests> {
  const [begun, navigationsBegun] = [followRequests(call, page), followNavigations(call)];
  return async () => {
    call.dispatching();
    await driver.roundTrip(page);
    const asked = navigationsBegun();
    if (asked.length > 0) {
      await within(BEGIN_MS, Promise.all(asked));
      await driver.roundTrip(page);
    }
    return [...begun];
  };
}

/** A page only asks for a navigation or a tab. The browser begins it later, and only then reports it. */
function followNavigations(call: ToolCall): () => Promise<void>[] {
  const { browser } = call.session.lane;
  const NEW_TAB = "";
  const asked = new Map<string, { readonly begun: Promise<void>; begin(): void }>();
  call.listen(call.pageId ?? "", ({ method, params }) => {
    if (method === "Page.frameRequestedNavigation" && params.url.startsWith("http")) {
      const key = params.disposition.startsWith("new") ? NEW_TAB : params.frameId;
      let begin = (): void => undefined;
      if (!asked.has(key)) asked.set(key, { begun: new Promise((resolve) => (begin = resolve)), begin });
    } else if (method === "Network.requestWillBeSent" && params.type === "Document")
      asked.get(params.frameId ?? "none")?.begin();
    else if (method === "Page.navigatedWithinDocument" || method === "Page.frameDetached")
      asked.get(params.frameId)?.begin();
  });
  const onCreated = (): void => asked.get(NEW_TAB)?.begin();
  browser.on("created", onCreated);
  call.atEnd(() => browser.off("created", onCreated));
  return () => [...asked.values()].map(({ begun }) => begun);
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
