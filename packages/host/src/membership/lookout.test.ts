import { expect, onTestFinished, test, vi } from "vitest";
import { Lookout } from "./lookout.ts";

test("a host is given up only when its whole time has been watched passing", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const members = ["me", "other"].map((host) => ({ host, expiresAt: 1, ttlMs: 100 }));
  const removed = [];
  const lookout = new Lookout({
    writer: { host: "me" },
    members: async () => structuredClone(members),
    removeExpired: async ({ host }) => removed.push(host),
  });
  const after = async (ms) => {
    vi.advanceTimersByTime(ms);
    await lookout.removeSilent();
    return removed;
  };
  expect(await after(1000)).toEqual([]);
  expect(await after(99)).toEqual([]);
  members[1].expiresAt = 2;
  expect(await after(99)).toEqual([]);
  lookout.forget();
  expect(await after(1000)).toEqual([]);
  expect(await after(100)).toEqual(["other"]);
});
