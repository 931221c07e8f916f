import fc from "fast-check";
import { expect, test } from "vitest";
import { RateLimit } from "./rate-limit.ts";

const RATE = { perSecond: 10, burst: 5 };
const admitted = (limit, key, now, tries = 100) =>
  Array.from({ length: tries }, () => limit.admits(key, now)).filter(Boolean).length;

test("a burst passes, then only the rate, and a rest earns no more than one burst", () => {
  const limit = new RateLimit(RATE);
  expect([0, 99, 100, 400, 60_000].map((now) => admitted(limit, "a", now))).toEqual([5, 0, 1, 3, 5]);
});

test("no stretch of time admits more than its share, and a key's answers do not depend on other keys", () => {
  const calls = fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.nat(60)), { size: "large" });
  fc.assert(
    fc.property(calls, (steps) => {
      const [shared, alone, times] = [new RateLimit(RATE), new RateLimit(RATE), []];
      let now = 0;
      for (const [key, wait] of steps) {
        const passed = shared.admits(key, (now += wait));
        if (key !== "a") continue;
        expect(passed).toBe(alone.admits(key, now));
        if (passed) times.push(now);
        expect(times.every((from, at) => times.length - at <= 5 + (now - from) / 100)).toBe(true);
      }
    }),
    { seed: 1 },
  );
});

test("rested keys are forgotten, and a spent one is not", () => {
  const limit = new RateLimit(RATE);
  for (let now = 0; now < 100_000; now++) limit.admits(String(now), now);
  expect(limit.size).toBeLessThanOrEqual(1024);
  admitted(limit, "spent", 100_000);
  for (let key = 0; key < 5000; key++) limit.admits(`new ${key}`, 100_000);
  expect(limit.admits("spent", 100_000)).toBe(false);
});
