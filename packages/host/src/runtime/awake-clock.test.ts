import { afterAll, expect, test, vi } from "vitest";

vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout", "clearTimeout"] });
// The clock has state, which the other test files of this process must neither give nor get.
vi.resetModules();
afterAll(() => void vi.useRealTimers().resetModules());
const { within } = await import("./deadline.ts");
const { Redirects } = await import("../ledger/redirects.ts");

let [now, cpuMs] = [0, 0];
vi.spyOn(process, "cpuUsage").mockImplementation(() => ({ user: cpuMs * 1000, system: 0 }));
vi.spyOn(performance, "now").mockImplementation(() => now);

/** Lets timers run for `ms`, in steps between which the real clock moves by `stepMs`. */
async function run(ms, stepMs = 10) {
  for (let done = 0; done < ms; done += 10) {
    now += stepMs;
    await vi.advanceTimersByTimeAsync(10);
  }
}

function deadline(ms, clock) {
  const wait = { outcome: "waiting" };
  void within(ms, new Promise(() => {}), clock).then((outcome) => (wait.outcome = outcome));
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

test("time in which the process computes is no stall", async () => {
  const wait = deadline(2000);
  now += 3000;
  cpuMs += 3000;
  await run(200);
  expect(wait.outcome).toBe("late");
});

test("a stall counts on the real clock, and never hides that a redirect was not followed", async () => {
  const [awake, real, unfollowed] = [deadline(10_000), deadline(10_000, "real"), vi.fn()];
  new Redirects().expect(new URL("https://shop.example/thanks"), "chain", 10_000, unfollowed);
  // Every timer comes due after one gap in the clock.
  now += 31_000;
  await vi.advanceTimersByTimeAsync(31_000);
  expect([awake.outcome, real.outcome, unfollowed.mock.calls.length]).toEqual(["waiting", "late", 0]);
  await run(10_200);
  expect(unfollowed).toHaveBeenCalledOnce();
});
