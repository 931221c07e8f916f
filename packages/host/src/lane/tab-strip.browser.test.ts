import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findBrowser } from "../browser/find.ts";
import { launchGuarded } from "../browser/guarded-browser.ts";
import { Downloads } from "../browser/files/downloads.ts";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { Consoles } from "../console-server/consoles.ts";
import { Presentation } from "./presentation.ts";
import { queryTabs } from "../browser/contexts/query-tabs.ts";
import { watchTabStrip } from "./tab-strip.ts";

test("a tab that comes to the front behind the host's back is counted, and the host's own only once", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const settings = { executable: findBrowser(), headed: false, spkiHash: "" };
  const chromium = await launchGuarded(settings, { profileDir: stateDir });
  onTestFinished(() => chromium.close().then(() => rm(stateDir, { recursive: true, maxRetries: 10 })));
  const downloads = Downloads.none();
  const browser = await LaneBrowser.open({ chromium, door: undefined, downloads, home: "context" });
  const first = browser.pages()[0].targetId;
  const { targetId: second } = await browser.root.send("Target.createTarget", {
    url: "about:blank#second",
    browserContextId: browser.mainContextId,
  });
  const named = async () => (await queryTabs(chromium)).filter(({ url }) => url.endsWith("#second"));
  await expect.poll(named).toHaveLength(2);
  const presentation = new Presentation("lane", browser, new Consoles());
  watchTabStrip(browser, presentation);

  // To the host, a command on the browser's own pipe is as silent as a click on the tab strip.
  await browser.root.send("Target.activateTarget", { targetId: first });
  await expect.poll(() => presentation.activePageId).toBe(first);
  await presentation.activate(second);
  const looked = new Promise((resolve) => {
    const send = browser.root.send.bind(browser.root);
    browser.root.send = (method, params) => send(method, params).finally(resolve);
  });
  await looked;
  await browser.root.send("Target.activateTarget", { targetId: first });
  await expect.poll(() => presentation.activePageId).toBe(first);
  expect(presentation.activations).toBe(3);
});
