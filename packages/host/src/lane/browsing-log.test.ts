import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "@laneproof/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../runtime/limits.ts";
import { addressToKeep, BrowsingLog, BrowsingWriter } from "./browsing-log.ts";

test.each([
  ["https://ada:pw@shop.example/cart?q=paper#token=1", "https://shop.example/cart?q="],
  ["https://shop.example/reset/9f8e7d6c5b4a39281706f5e4d3c2b1a0", "https://shop.example/reset/-"],
  [`https://shop.example/${"a/".repeat(5000)}`, "https://shop.example/…"],
  ["data:text/html,secret", undefined],
  ["about:blank", undefined],
])("an address is kept without its secrets (%#)", (href, kept) => {
  expect(addressToKeep(href)).toBe(kept);
});

test("the latest pages reach the store in batches, also after a failed write, and the dropped ones are counted", async () => {
  const folder = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const store = await openStore(join(folder, "laneproof.db"));
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(async () => {
    vi.useRealTimers();
    await store.close();
    await rm(folder, { recursive: true });
  });
  const facts = { lane: { id: "lane-1" }, isolation: {} };
  await store.lanes.add(facts, { kind: "vacant", epoch: 1 });
  const save = vi.spyOn(store.lanes, "saveBrowsing");
  const log = new BrowsingLog("lane-1", new BrowsingWriter(store.lanes));
  const write = async () => {
    await vi.runOnlyPendingTimersAsync();
    await Promise.allSettled(save.mock.results.map(({ value }) => value));
  };

  log.add(1, "page", "first");
  await write();
  log.add(1, "page", "first");
  save.mockRejectedValueOnce(new Error("The disk is full."));
  await write();
  log.add(1, "alert", "first");
  await write();
  expect((await store.lanes.story(facts)).browsing).toMatchObject([{ times: 2 }, { kind: "alert" }]);

  for (let page = 0; page < LIMITS.browsingEvents + 5; page++) log.add(1, "page", `page ${page}`);
  await write();
  const { browsing, leftOut } = await store.lanes.story(facts);
  expect([browsing.length, browsing[0].url, leftOut]).toEqual([
    LIMITS.browsingEvents,
    "page 5",
    { browsing: 7 },
  ]);
  expect(save).toHaveBeenCalledTimes(4);
});
