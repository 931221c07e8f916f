import { expect, test } from "vitest";
import { said } from "../errors/error.harness.ts";
import { LaneproofError } from "../errors/error.ts";
import { row } from "./ledger.harness.ts";
import { afterChange, duplicateOf } from "./refusals.ts";

const WAIT = "Do not retry: wait for its outcome.";
const DOUBT = "Do not retry: look at the site to see what happened, and ask an approver to reconcile it.";
const DECLARE =
  ' If this is a different change, say so with the tool "different_change" for 2, and send it again.';
const APPLIED = "was applied: the host has looked it up on the site. Do not do it again.";

test.each([
  [{ state: "held" }, "same", `The same change (effect 1) is still waiting for approval. ${WAIT}`],
  [{}, "same", `The same change (effect 1) is still on its way. ${WAIT}`],
  [{}, "other", `from the same control (effect 1) is still on its way. ${WAIT}${DECLARE}`],
  [{ hearing: "call" }, "other", `is still on its way. ${WAIT}`],
  [{ state: "answered", hearing: "page" }, "same", `is still on its way. ${WAIT}`],
  [
    { state: "answered", hearing: "call" },
    "other",
    "with 200 after its call had ended. Look at the page before you do it again.",
  ],
  [{ state: "answered" }, "same", "Only if it must be done twice, send it once more."],
  [{ state: "answered", unheard: true }, "same", `with 200, but its outcome did not reach you. ${DOUBT}`],
  [{ state: "unknown" }, "other", `may or may not have been applied. ${DOUBT}${DECLARE}`],
  [{ state: "unknown", action: undefined }, "other", DOUBT],
  [{ state: "applied" }, "other", APPLIED],
  [{ state: "applied", unheard: true }, "same", APPLIED],
  [
    { state: "applied", unheard: true },
    "other",
    `${APPLIED} If this one is a different change, send it once more.`,
  ],
])("the refusal of a repeat ends with advice that fits %j and the %s content", (earlier, digest, advice) => {
  const { message } = duplicateOf(row({ status: 200, ...earlier }), row({ id: "2", digest }));
  expect(message.slice(-advice.length)).toBe(advice);
});

test("the refusal of a repeat of another actor's effect names none", () => {
  expect(duplicateOf(undefined, row()).message).toContain("It cannot be sent as this account now");
});

test("a failure after a change keeps its cause, code and status, and drops its advice to try again", () => {
  const failure = new LaneproofError(
    "UPSTREAM_FAILED",
    "The Shop at shop.example. did not answer. Try again.",
    { status: 504 },
  );
  const change = { id: "1", status: 303 };
  const told =
    "UPSTREAM_FAILED: The Shop at shop.example. did not answer. The change before it (effect 1) was sent, and the server answered 303, so it has most likely been applied. Do not repeat it: look at the site";
  expect(said(afterChange(failure, change))).toBe(`${told}, and ask an approver to reconcile it.`);
  expect(said(afterChange(failure, change, false))).toBe(`${told}.`);
  expect(afterChange(failure, change).status).toBe(504);
});
