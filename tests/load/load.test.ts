// Short forms of `npm run soak:load`.
import { expect, test } from "vitest";
import { crowd } from "./crowd.harness.ts";
import { KINDS_OF_LIFETIME, lifetimes } from "./lifetimes.harness.ts";
import { measuredHost } from "./measured-host.harness.ts";

test("lanes that work at once share nothing, workers in one lane do, and nothing of a lane outlives it", async () => {
  const host = await measuredHost();
  expect(await crowd(host, 4)).toEqual([]);
  expect(await crowd(host, 2, { shared: true })).toEqual(
    expect.arrayContaining(
      ["cookies", "storage and pages", "connections", "effects"].map((what) => `lane0 shared ${what}`),
    ),
  );

  await (
    await lifetimes(host)
  )(KINDS_OF_LIFETIME);
  const left = async () => (await host.sample()).lanesInHeap;
  const lane = await host.client.open({ name: "last", owner: "agent", allow: [] });
  expect(await left()).toBeGreaterThan(0);
  await host.client.release(lane.id, lane.lease.epoch);
  await expect.poll(left).toBe(0);
}, 400_000);
