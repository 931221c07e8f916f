import { LaneproofError, parseRequest } from "@laneproof/core";
import { expect, test, vi } from "vitest";
import { LightAbortController } from "../runtime/signals.ts";
import { Causes } from "../causes/causes.ts";
import { DurableLedger } from "./durable-ledger.ts";
import { HeldPictures } from "./held-pictures.ts";
import { HeldRequests } from "./held-requests.ts";
import { QueuedRequests } from "./queued-requests.ts";
import { OutcomeTracker } from "./outcome-tracker.ts";
import { LaneEffects } from "./lane-effects.ts";
import { EffectsKey } from "../cluster/ledger-key.ts";

const request = parseRequest({
  method: "POST",
  url: new URL("https://shop.example/save"),
  purpose: "resource",
});
const cause = { by: "input", text: "clicked", gesture: "1", routine: false };
const candidate = (more) => ({
  request,
  cause,
  abandoned: new LightAbortController(),
  decision: { kind: "effect" },
  epoch: 1,
  follows: [],
  objection: () => undefined,
  ...more,
});

async function open(save) {
  const ledger = await DurableLedger.recover(
    { open: async () => [], save },
    new EffectsKey(Buffer.alloc(32)),
  );
  const lease = { state: { kind: "held", epoch: 1, holder: "agent", tokenDigest: "", expiresAt: Infinity } };
  const lane = { id: "lane", owner: "agent", claims: [] };
  const causes = new Causes();
  const held = new HeldRequests(new HeldPictures(causes), new QueuedRequests(causes));
  return { ledger, effects: await LaneEffects.open({ lane, ledger, lease, held, approvalMs: 60_000 }) };
}

test("past the limit on stored refusals, a held effect that policy withdraws is still stored as denied", async () => {
  const rows = new Map();
  const { ledger, effects } = await open(async (some) => some.forEach((row) => rows.set(row.id, row)));
  const refusal = new LaneproofError("EFFECT_DENIED", "No.");
  for (let count = 0; count < 1001; count++)
    effects.refuse(request.url, 1, refusal, () => ({ method: "POST" }));

  const objection = vi.fn();
  const admitted = effects.admit(candidate({ objection, held: () => undefined }));
  const held = () => [...rows.values()].filter(({ state }) => state === "held");
  await expect.poll(held).toHaveLength(1);
  objection.mockReturnValue(refusal);
  effects.reconsider();
  await expect(admitted).rejects.toBe(refusal);
  await ledger.saved();
  expect([held(), rows.size]).toEqual([[], 1001]);
});

test("in a lane that is full of held chatter, a real request takes the place of the oldest", async () => {
  const { effects } = await open(async () => undefined);
  const byPage = { by: "page", text: "the page, by itself", since: "nothing", periodic: true };
  const refusals = [];
  const hold = async (path, by) => {
    const one = parseRequest({ method: "POST", url: new URL(path, request.url), purpose: "resource" });
    await new Promise((held) => {
      effects
        .admit(candidate({ request: one, cause: by, held }))
        .catch(({ code }) => held(refusals.push([path, code])));
    });
  };
  for (let count = 0; count < 65; count++) await hold(`/beat?n=${count}`, byPage);
  await hold("/pay", cause);
  await expect
    .poll(() => refusals)
    .toEqual([
      ["/beat?n=64", "LIMIT"],
      ["/beat?n=0", "LIMIT"],
    ]);
  expect([effects.pending().length, effects.pending().at(-1).url]).toEqual([64, "https://shop.example/pay"]);
  effects.shut();
});

test("a retry that comes between an answer's head and its end waits, and is refused if the page has left", async () => {
  const { ledger, effects } = await open(async () => undefined);
  const outcomes = new OutcomeTracker(ledger, { count: 1 });
  const first = await effects.admit(candidate());
  const permit = outcomes.follow(request, new LightAbortController(), outcomes.begin(request, cause), (one) =>
    first.ended(one),
  );
  first.leaving();
  await permit.ended({ kind: "answered", status: 200, heard: true });
  const retry = effects.admit(candidate());
  await new Promise(setImmediate);
  permit.delivered("left");
  await expect(retry).rejects.toMatchObject({ code: "DUPLICATE_EFFECT" });
  expect(ledger.open()).toMatchObject([{ state: "answered", unheard: true }]);
});
