import type { ToolResult } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { PageActivity } from "./page-activity.ts";
import { passwordNote } from "./password-demand.ts";
import type { ToolSession } from "./tool-session.ts";

/** How long a result waits for a new tab to have an address. */
const ADDRESS_MS = 1000;

type Description = Pick<ToolResult, "page" | "url" | "title" | "dialog">;

/** The browser process answers this, so a hung page cannot delay it. */
export async function describePage(browser: LaneBrowser, targetId: string | undefined): Promise<Description> {
  if (targetId === undefined) return {};
  const found = await browser.root.send("Target.getTargetInfo", { targetId }).catch(alreadyGone);
  const { url, title } = found?.targetInfo ?? {};
  return { page: targetId, url, title, dialog: browser.dialogs.get(targetId) };
}

export interface PageReport {
  readonly fields: Pick<ToolResult, "newPages" | "passwordDemand">;
  readonly notes: readonly string[];
}

/** What a page has done that no result has told yet. Each thing is told once. */
export async function takePageReport(session: ToolSession, pageId: string | undefined): Promise<PageReport> {
  if (pageId === undefined) return { fields: {}, notes: [] };
  const activity = PageActivity.of(session);
  const passwordDemand = activity.demandOn(pageId);
  activity.forgetDemand(pageId);
  const opened = await Promise.all(
    activity.takeOpened(pageId).map((id) => newPage(session.lane.browser, id)),
  );
  const newPages = opened.flat();
  // A tab has no address until its server has answered.
  const last = newPages.at(-1);
  if (last?.url === "") last.url = activity.lastTabAddressOf(pageId);
  return {
    fields: { ...(newPages.length > 0 && { newPages }), ...(passwordDemand && { passwordDemand }) },
    notes: [
      ...(passwordDemand ? [passwordNote(passwordDemand)] : []),
      ...(newPages.length > 0
        ? ['The page opened a new tab. To work there, pass its id in "newPages" as "page".']
        : []),
    ],
  };
}

async function newPage(browser: LaneBrowser, id: string): Promise<NonNullable<ToolResult["newPages"]>> {
  let check = (): void => undefined;
  const hasAddress = new Promise<void>((resolve) => {
    check = () => (browser.targets.get(id)?.url === "" ? undefined : resolve());
  });
  browser.on("changed", check).on("destroyed", check);
  check();
  await within(ADDRESS_MS, hasAddress);
  browser.off("changed", check).off("destroyed", check);
  const { url, title = "" } = await describePage(browser, id);
  return url === undefined ? [] : [{ id, url, title }];
}
