import { expect, test } from "vitest";
import { PageAction } from "./page-action.ts";

test.each([
  [0, true, undefined],
  [1, true, undefined],
  [0, false, "not-done"],
  [1, false, "partly-done"],
])(
  "after %i whole steps, a call whose time runs out in a step that was sent (%s) ends early as %s",
  async (whole, sent, outcome) => {
    const ending = new AbortController();
    const action = new PageAction({ signal: ending.signal, dispatching: () => undefined });
    if (whole) await action.step(async () => action.dispatching());
    const last = action.step(async () => {
      if (sent) action.dispatching();
      ending.abort();
    });
    const [, end] = await Promise.all([last.catch(() => undefined), action.endAtTimeout()]);
    expect(end?.outcome).toBe(outcome);
  },
);

test("a call whose time runs out while a field refuses the focus is not done, and not unknown", async () => {
  const ending = new AbortController();
  const action = new PageAction({ signal: ending.signal, dispatching: () => undefined });
  const page = { locator: () => ({ count: async () => 1 }) };
  let end = Promise.resolve(undefined);
  const refuse = async () => {
    action.dispatching();
    ending.abort();
    end = action.endAtTimeout();
    await new Promise(setImmediate);
    action.retrying();
    return "It is hidden.";
  };
  // As the timer does, this ends the call only once the look is under way.
  await action.element(page, "#field", () => Promise.resolve().then(refuse)).catch(() => undefined);
  expect((await end).outcome).toBe("not-done");
});
