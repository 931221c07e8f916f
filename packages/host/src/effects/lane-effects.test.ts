import { LaneproofError } from "@laneproof/core";
import { expect, test, vi } from "vitest";
import { Stop } from "../network-door/signals.ts";
import { DurableLedger } from "./durable-ledger.ts";
import { LaneEffects } from "./lane-effects.ts";

test("past the limit on stored refusals, a held effect that policy withdraws is still stored as denied", async () => {
  const rows = new Map();
  const store = { open: async () => [], save: async (some) => some.forEach((row) => rows.set(row.id, row)) };
  const ledger = await DurableLedger.recover(store, Buffer.alloc(32));
  const tenure = { state: { kind: "held", epoch: 1, holder: "agent", tokenDigest: "", expiresAt: Infinity } };
  const effects = await LaneEffects.open({
    lane: { id: "lane", claims: [] },
    ledger,
    tenure,
    approvalMs: 60_000,
  });
  const request = {
    method: "POST",
    url: new URL("https://shop.example/save"),
    headers: {},
    body: async () => Buffer.alloc(0),
    abandoned: new AbortController().signal,
  };
  const refusal = new LaneproofError("EFFECT_DENIED", "No.");
  const candidate = { request, epoch: 1, operations: [], needsApproval: true };
  for (let count = 0; count < 1001; count++) effects.refuse(candidate, refusal);

  const objection = vi.fn();
  const admitted = effects.admit({ ...candidate, objection });
  const held = () => [...rows.values()].filter(({ state }) => state === "held");
  await expect.poll(held).toHaveLength(1);
  objection.mockReturnValue(refusal);
  effects.reconsider();
  await expect(admitted).rejects.toBe(refusal);
  await ledger.saved();
  expect([held(), rows.size]).toEqual([[], 1001]);
});

test("a page that gives up while its answer is being stored has not heard it, and cannot repeat it", async () => {
  let stalled = Promise.resolve();
  const ledger = await DurableLedger.recover({ open: async () => [], save: () => stalled }, Buffer.alloc(32));
  const tenure = { state: { kind: "held", epoch: 1, holder: "agent", tokenDigest: "", expiresAt: Infinity } };
  const effects = await LaneEffects.open({ lane: { id: "lane", claims: [] }, ledger, tenure, approvalMs: 1 });
  const url = new URL("https://shop.example/save");
  const save = (abandoned) =>
    effects.admit({
      request: { method: "POST", url, headers: {}, body: async () => Buffer.alloc(0), abandoned },
      epoch: 1,
      operations: [],
      objection: () => undefined,
    });
  const page = new Stop();
  const first = await save(page);
  first.leaving();
  let resume;
  stalled = new Promise((resolve) => (resume = resolve));
  const ended = first.ended({ kind: "answered", status: 200, heard: true });
  page.abort(new Error("timed out"));
  const retry = save(new Stop());
  await new Promise(setImmediate);
  resume();
  await expect(retry).rejects.toMatchObject({ code: "DUPLICATE_EFFECT" });
  await ended;
  expect(ledger.open()).toMatchObject([{ state: "answered", unheard: true }]);
});
