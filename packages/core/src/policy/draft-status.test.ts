import { expect, test } from "vitest";
import { draftOutcome, isWaiting, overtakenBy, statusOf } from "./draft-status.ts";

const ended = { reviewer: "bob", endedAt: "then" };

test.each([
  [{ state: "open" }, "open", "overtaken", undefined],
  [{ state: "approved", reviewer: "bob" }, "approved", "overtaken", undefined],
  [
    { ...ended, state: "rejected", reason: "No." },
    "rejected",
    "rejected",
    { by: "bob", at: "then", reason: "No." },
  ],
  [{ state: "rejected", reviewer: "alice" }, "withdrawn", "withdrawn", { by: "alice" }],
  [
    { ...ended, state: "published", publisher: "eve", version: 2 },
    "published",
    "published",
    { by: "eve", at: "then", version: 2 },
  ],
])("%j is %s, and %s once the policy has changed", (fields, status, later, outcome) => {
  const draft = { author: "alice", revision: 1, ...fields };
  expect([statusOf(draft, 1), statusOf(draft, 2), draftOutcome(draft)]).toEqual([status, later, outcome]);
  expect([isWaiting(status), isWaiting(later)]).toEqual([outcome === undefined, false]);
});

test("a draft is overtaken by whoever published the next version, or else by its author", () => {
  const edition = { version: 3, issuedAt: "then", change: { author: "bob", note: "Why." } };
  expect(overtakenBy(edition, "eve")).toEqual({ by: "eve", at: "then", reason: "Why.", version: 3 });
  expect(overtakenBy(edition).by).toBe("bob");
});
