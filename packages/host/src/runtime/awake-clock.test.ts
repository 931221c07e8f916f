import { afterAll, expect, test, vi } from "vitest";
import { within } from "./deadline.ts";

vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "clearTimeout"] });
afterAll(() => void vi.useRealTimers());

let now = 0;
vi.spyOn(performance, "now").mockImplementation(() => now);

/** Lets timers run for `ms`, in steps between which the real clock moves by `stepMs`. */
async function run(ms, stepMs = 10) {
  for (let done = 0; done < ms; done += 10) {
    now += stepMs;
    await vi.advanceTimersByTimeAsync(10);
  }
}

function deadline(ms) {
  const wait = { outcome: "waiting" };
  void within(ms, new Promise(() => {})).then((outcome) => (wait.outcome = outcome));
  return wait;
}

test("a deadline passes on time, and a stall of the process does not use it up", async () => {
  const plain = deadline(2000);
  await run(1990);
  expect(plain.outcome).toBe("waiting");
  await run(10);
  expect(plain.outcome).toBe("late");

  const stalled = deadline(2000);
  now += 3000;
  await run(1900);
  expect(stalled.outcome).toBe("waiting");
  await run(300);
  expect(stalled.outcome).toBe("late");
});

test("a deadline still passes in a process that stalls all the time", async () => {
  const wait = deadline(500);
  await run(2000, 1000);
  expect(wait.outcome).toBe("late");
});
