import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { callInTime } from "./mcp-call.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
const waitsItsTime = (_name, args) => after(args.timeoutMs ?? 30_000, { outcome: "done", args });

/** How a call stands just before a client gives up. */
async function endOf(opening, args) {
  let end;
  const note = (value) => (end = value);
  callInTime(opening, "effects", args, new AbortController().signal).then(note, note);
  await vi.advanceTimersByTimeAsync(59_000);
  return end;
}

test("a call that fits is passed on as it is", async () => {
  expect(await endOf(after(0, waitsItsTime), { wait: true })).toEqual({
    outcome: "done",
    args: { wait: true },
  });
});

test("a longer wait is cut short, and its result says so", async () => {
  const end = await endOf(after(0, waitsItsTime), { timeoutMs: 100_000 });
  expect(end).toMatchObject({ outcome: "done", note: expect.stringContaining("at most 50 s") });
});

test("the time that the lane takes to open counts", async () => {
  expect(await endOf(after(40_000, waitsItsTime), {})).toMatchObject({ args: { timeoutMs: 10_000 } });
  const send = vi.fn();
  expect((await endOf(after(58_000, send), {})).message).toContain("nothing was done");
  expect(send).not.toHaveBeenCalled();
});

test("a call that the host never answers is cancelled, and unknown", async () => {
  const send = vi.fn(() => new Promise(() => undefined));
  expect(await endOf(after(0, send), {})).toMatchObject({ outcome: "unknown" });
  expect(send.mock.calls[0][2].aborted).toBe(true);
});
