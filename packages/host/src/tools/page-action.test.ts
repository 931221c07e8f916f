import { expect, test } from "vitest";
import { OpenPrompts } from "./open-prompts.ts";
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
    const activity = { prompts: new OpenPrompts() };
    const action = new PageAction({ signal: ending.signal, dispatching: () => undefined, activity });
    if (whole) await action.step(async () => action.dispatching());
    const last = action.step(async () => {
      if (sent) action.dispatching();
      ending.abort();
    });
    const [, end] = await Promise.all([last.catch(() => undefined), action.endAtTimeout()]);
    expect(end?.outcome).toBe(outcome);
  },
);
