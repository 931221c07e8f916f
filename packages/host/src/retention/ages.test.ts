import fc from "fast-check";
import { expect, test } from "vitest";
import { afterReading, DAY_MS, expire, parseAges } from "./ages.ts";

const KEEP_DAYS = 30;

/** Each start makes one item, and reads the clock each day that it runs. Gives the true ages, in days, at which items went. */
function live(starts) {
  const [made, gone] = [[], []];
  let ages;
  const read = (day, error, ranMs) => {
    const next = afterReading(ages, { now: (day + error) * DAY_MS, ranMs, latest: made.length });
    const expired = expire(next, KEEP_DAYS * DAY_MS);
    ({ ages } = expired);
    while (gone.length < expired.through) gone.push(day - made[gone.length]);
  };
  for (const { day, runs = 0, error = 0, jump = 0 } of starts) {
    read(day, error, undefined);
    made.push(day);
    for (let ran = 1; ran <= runs; ran++) read(day + ran, error + jump, DAY_MS);
    read(day + runs, error + jump, 0);
  }
  return gone;
}

const every = (days, count) => Array.from({ length: count }, (_, at) => ({ day: at * days }));

test("whichever start has a wrong clock or a jump, and however long it runs, nothing goes early and all goes at last", () => {
  const wrong = fc.oneof(fc.integer({ min: -20_000, max: 20_000 }), fc.integer({ min: -60, max: 60 }));
  const lives = fc.array(fc.record({ pause: fc.nat(70), runs: fc.nat(40) }), { minLength: 1, maxLength: 8 });
  const property = fc.property(lives, fc.nat(), wrong, wrong, (plan, which, error, jump) => {
    let day = 0;
    const starts = [...plan, ...Array.from({ length: 4 }, () => ({ pause: 40, runs: 0 }))].map(
      ({ pause, runs }, at) => {
        const start = { day: day + pause, runs, ...(at === which % plan.length && { error, jump }) };
        day = start.day + runs;
        return start;
      },
    );
    const gone = live(starts);
    expect(Math.min(...gone)).toBeGreaterThanOrEqual(KEEP_DAYS);
    expect(gone.length).toBeGreaterThanOrEqual(plan.length);
  });
  fc.assert(property, { seed: 15, numRuns: 1000 });
});

test("many starts within a day of one wrong clock drop nothing, nor does a restart after a jump", () => {
  const hours = [3, 3.1, 3.2, 3.9].map((day) => ({ day, error: 500 }));
  expect(live([...every(1, 3), ...hours, { day: 5 }])).toEqual([]);
  expect(live([...every(1, 3), { day: 3, jump: 500 }, { day: 3.1, error: 500 }])).toEqual([]);
});

test.each([
  ["runs all the time", [{ day: 0, runs: 60 }], 31],
  ["runs for a moment each day", every(1, 60), 32],
  ["runs for a moment each week", every(7, 10), 49],
  ["runs for a moment twice a year", every(180, 4), 540],
])("a host that %s drops by age", (_how, starts, age) => {
  expect(live(starts)[0]).toBe(age);
});

test("two hosts that run side by side do not make time pass twice as fast", () => {
  let ages = afterReading(undefined, { now: 0, ranMs: undefined, latest: 0 });
  for (let half = 1; half <= 10; half++)
    ages = afterReading(ages, { now: half * 500, ranMs: 1000, latest: 0 });
  expect(ages.ranMs).toBe(5000);
});

test("a series that has begun again is not as old as the one before it", () => {
  const marks = [{ through: 9, ranMs: 0 }];
  const old = { ...afterReading(undefined, { now: 0, latest: 0 }), ranMs: 99 * DAY_MS, marks };
  expect(expire(parseAges(JSON.stringify(old)), DAY_MS).through).toBe(9);
  expect(expire(afterReading(old, { now: 0, latest: 1 }), DAY_MS).through).toBe(0);
});
