import { AxeBuilder } from "@axe-core/playwright";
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
  return async (url, options = {}) => {
    const context = await browser.newContext({
      permissions: ["clipboard-read", "clipboard-write"],
      ...options,
    });
    const page = await context.newPage();
    await page.goto(url);
    return new Person(page);
  };
}

/** What axe-core finds serious in a page as it stands, and whether it is wider than a phone. A sound page gives []. */
export async function obstaclesIn(page) {
  const size = page.viewportSize();
  await page.setViewportSize({ width: 390, height: 844 });
  const tooWide = await page.evaluate(() =>
    [document.documentElement, document.querySelector("main"), document.querySelector("dialog[open]")]
      .filter((one) => one && one.scrollWidth > one.clientWidth)
      .map((one) => `${one.localName} is ${one.scrollWidth} px wide`),
  );
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  await page.setViewportSize(size);
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return [...tooWide, ...serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))];
}
