import { expect, onTestFinished, test, vi } from "vitest";
import { FailureDetector } from "./failure-detector.ts";

test("a host is given up only when its whole time has been watched passing", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const members = ["me", "other"].map((host) => ({ host, expiresAt: 1, ttlMs: 100 }));
  const removed = [];
  const failureDetector = new FailureDetector({
    writer: { host: "me" },
    members: async () => structuredClone(members),
    removeExpired: async ({ host }) => removed.push(host),
  });
  const after = async (ms) => {
    vi.advanceTimersByTime(ms);
    await failureDetector.removeSilent();
    return removed;
  };
  expect(await after(1000)).toEqual([]);
  expect(await after(99)).toEqual([]);
  members[1].expiresAt = 2;
  expect(await after(99)).toEqual([]);
  failureDetector.forget();
  expect(await after(1000)).toEqual([]);
  expect(await after(100)).toEqual(["other"]);
});
