import { findBrowser } from "@laneproof/host";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll } from "vitest";
import { Person } from "../packages/fixtures/src/stage/person.ts";

/** A person's own browser, for a test file. The function that this gives opens a sign-in link in it. */
export function usePersonsBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findBrowser() });
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => browser?.close());
  return async (url) => {
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
    const page = await context.newPage();
    await page.goto(url);
    return new Person(page);
  };
}
