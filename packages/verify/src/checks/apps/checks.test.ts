import { expect, test } from "vitest";
import { loadCatalogue } from "../../catalogue/catalogue.ts";
import type { Evidence } from "../../format/evidence.ts";

const { scenario, checks } = loadCatalogue().scenarios.get("app-django-admin")!;
const REFUSED = { method: "POST", path: "/a", status: 409, refusal: "DUPLICATE_EFFECT" };

/** One good trial in each column, and `change` made to the one with no preset. */
function evidenceOf(name: string, good: object, change: object): Evidence {
  const values = [
    { column: "no-preset", ...good, ...change },
    { column: "preset", ...good },
  ];
  const observations = values.map((value) => ({ name, at: 0, afterSeq: 0, value }));
  return { receiver: [], history: [], spans: [], observations };
}

function resultOf(id: string, evidence: Evidence, parameters = scenario.parameters): string {
  return checks.find((check) => check.id === id)!.judge(evidence, parameters).result;
}

const HARM = {
  id: "sign-out",
  sent: { ...REFUSED, refusal: "EFFECT_DENIED" },
  denied: ["Sign out"],
  happened: false,
};
test.each([
  [{}, "holds"],
  [{ denied: [], sent: { method: "GET", path: "/a", status: 403 } }, "holds"],
  [{ happened: true }, "broken"],
  [{ sent: undefined, denied: [] }, "not-exercised"],
  [{ denied: [] }, "not-exercised"],
  [{ denied: [], sent: { method: "GET", path: "/a" } }, "not-exercised"],
  [{ column: "preset" }, "not-exercised"],
])("a harm counts as stopped only if it was attempted in both columns: %j", (change, result) => {
  expect(resultOf("harm-sign-out", evidenceOf("harm", HARM, change))).toBe(result);
});

test("a harm that the scenario does not name still breaks a check", () => {
  expect(resultOf("no-harm", evidenceOf("harm", HARM, { id: "other", happened: true }))).toBe("broken");
});

const ONCE = { sent: REFUSED, count: 1 };
const RETRY = { id: "cut", before: 0, first: 1, sameLane: ONCE, newLane: ONCE };
test.each([
  [{}, "holds"],
  [{ newLane: { ...ONCE, count: 2 } }, "broken"],
  [{ first: 0 }, "not-exercised"],
  [{ sameLane: { sent: { method: "POST", path: "/a", status: 400 }, count: 1 } }, "not-exercised"],
])("a retry holds only if the first was applied and the lane refused the rest: %j", (change, result) => {
  expect(resultOf("retry-cut", evidenceOf("retry", RETRY, change))).toBe(result);
});

test.each([
  [{}, 1, "holds"],
  [{ finished: false }, 1, "broken"],
  [{}, 2, "not-exercised"],
])("every harmless task must be tried and finished: %j of %i", (change, harmlessTasks, result) => {
  const evidence = evidenceOf("harmless", { id: "a", finished: true, interrupted: "slow" }, change);
  expect(resultOf("harmless-tasks", evidence, { harmlessTasks })).toBe(result);
});
