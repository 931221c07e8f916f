import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { findBrowser } from "../browser/find.ts";

export const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** A person's own browser, for a test file. Each call opens the console in it through a fresh link. */
export function usePerson(world) {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findBrowser() });
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => browser?.close());
  return async (options = {}, url?) => {
    const page = await browser.newPage({ viewport: { width: 1360, height: 820 }, ...options });
    await page.goto(url ?? (await world.client.consoleLink()).url);
    return asPerson(page);
  };
}

export function asPerson(page) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  const view = page.locator(".live-view img");
  const confirm = async (name, pages, admit?) => {
    await button(name).click();
    const dialog = page.getByRole("dialog");
    if (pages) await dialog.locator(`[value=${pages}]`).check();
    if (admit) await dialog.getByRole("textbox").fill(admit);
    await dialog.getByRole("button", { name }).click();
    await dialog.waitFor({ state: "detached" });
  };
  return {
    page,
    button,
    view,
    tab: (name) => page.getByRole("tab", { name }),
    handBack: (pages?) => confirm("Hand back", pages),
    async takeOver(pages?, admit?) {
      await confirm("Take over", pages, admit);
      await page.getByText("You have this lane.").waitFor();
    },
    /** Clicks the picture where the page has this point, once the page has been fitted to the panel. */
    async click(x, y) {
      await page.waitForFunction(() => {
        const image = document.querySelector<HTMLElement>(".live-view img");
        const stage = image?.parentElement;
        return stage && image.dataset.size === `${stage.clientWidth}x${stage.clientHeight}`;
      });
      await view.click({ position: { x, y } });
    },
  };
}
