import { LaneproofError } from "@laneproof/core";
import type { Locator, Page } from "playwright-core";
import { Type } from "typebox";

export const Selector = Type.String({
  minLength: 1,
  maxLength: 2000,
  description:
    'A ref from the latest snapshot, like "e5", or a Playwright selector, like "#save" or "text=Save".',
});

/** Each lease has its own Playwright pages, which would wait until the timeout for an earlier lease's refs. */
export const SNAPSHOTTED = new WeakSet<Page>();

export function refIn(selector: string): string | undefined {
  return /^\[?(?:(?:aria-)?ref=)?((?:f\d+)?e\d+)\]?$/.exec(selector)?.[1];
}

export function locate(page: Page, selector: string): Locator {
  const ref = refIn(selector);
  if (ref === undefined) return page.locator(selector);
  if (SNAPSHOTTED.has(page)) return page.getByRef(ref);
  throw new LaneproofError(
    "INVALID",
    'That ref is not known here: refs belong to one page, and end with their lease. Call "snapshot" again.',
  );
}

export function staleRef(): LaneproofError {
  return new LaneproofError(
    "INVALID",
    'That ref is stale: its element has left the page, or is not in the latest snapshot. Call "snapshot" again.',
  );
}
