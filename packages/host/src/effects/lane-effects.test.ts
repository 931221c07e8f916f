import { LaneproofError } from "@laneproof/core";
import { expect, test, vi } from "vitest";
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
