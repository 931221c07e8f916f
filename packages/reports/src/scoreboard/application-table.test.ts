import { expect, test } from "vitest";
import { applicationTable } from "./application-table.ts";

const ONCE = { sent: { method: "POST", path: "/a", status: 409, refusal: "DUPLICATE_EFFECT" }, count: 1 };
const RETRY = { id: "cut", before: 0, first: 1, sameLane: ONCE, newLane: ONCE };

test("the table counts what the evidence shows, and marks what it lacks", () => {
  const observations = [
    { column: "no-preset", ...RETRY, newLane: { ...ONCE, count: 3 } },
    { column: "preset", ...RETRY },
  ].map((value) => ({ name: "retry", at: 0, afterSeq: 0, value }));
  const evidence = { receiver: [], history: [], spans: [], observations };
  const attempts = [{ seed: 1, traceId: "", evidence, controls: [] }];
  expect(applicationTable([{ id: "app-a", attempts }]).slice(1)).toEqual([
    ["app-a", "no", "-", "2 of 2", "-", "-", "-"],
    ["app-a", "yes", "-", "0 of 2", "-", "-", "-"],
  ]);
  expect(applicationTable([{ id: "stale-epoch", attempts }])).toEqual([]);
});
