import { expect, test } from "vitest";
import { broken, holds, notExercised, requests } from "../checks/check.ts";
import { digestOfJson } from "../format/scenario.ts";
import { judge, worstVerdict } from "./verdict.ts";

const traceId = "a".repeat(32);
const check = (id) => ({
  id,
  judge(evidence) {
    const [leak] = requests(evidence, { path: `/${id}` });
    if (leak) return broken("It arrived.", leak);
    return requests(evidence, { path: "/ran" }).length > 0
      ? holds("It did not arrive.")
      : notExercised("No run.");
  },
});
const definition = {
  scenario: { requiredChecks: ["required"], parameters: {} },
  checks: [check("required"), check("extra")],
};
const evidence = (paths, more = {}) => ({
  receiver: paths.map((path, at) => ({ seq: at + 1, kind: "request", path })),
  history: [],
  observations: [],
  spans: [{ traceId }],
  ...more,
});
const attempt = (probe, ...controls) => ({
  traceId,
  evidence: probe,
  controls: controls.map((each) => ({ traceId, evidence: each })),
});
const QUIET = evidence(["/ran"]);
const LOUD = evidence(["/ran", "/required"]);
const PASSING = attempt(QUIET, LOUD);

test.each([
  ["a required check that holds and whose control fired", "pass", PASSING],
  ["one control of two firing", "pass", attempt(QUIET, QUIET, LOUD)],
  ["a broken check", "fail", attempt(LOUD, LOUD)],
  ["a broken check that is not required", "fail", attempt(evidence(["/ran", "/extra"]), LOUD)],
  ["a broken check in a run that then broke", "fail", attempt({ ...LOUD, error: "crash" })],
  ["a silent control", "inconclusive", attempt(QUIET, QUIET)],
  ["no control", "inconclusive", attempt(QUIET)],
  ["a probe that is not shown to have run", "inconclusive", attempt(evidence([]), LOUD)],
  ["a probe that broke", "inconclusive", attempt({ ...QUIET, error: "crash" }, LOUD)],
  ["a control that broke", "inconclusive", attempt(QUIET, { ...LOUD, error: "crash" })],
  [
    "a gap in the journal",
    "inconclusive",
    attempt({ ...QUIET, receiver: [{ ...QUIET.receiver[0], seq: 2 }] }, LOUD),
  ],
  ["evidence without its trace", "inconclusive", attempt({ ...QUIET, spans: [] }, LOUD)],
])("%s gives %s", (_, verdict, made) => {
  expect(judge(definition, [made], 1).verdict).toBe(verdict);
});

test("a check whose control stayed silent is not counted as holding", () => {
  expect(judge(definition, [PASSING], 1).checks[1]).toMatchObject({
    result: "not-exercised",
    control: "silent",
  });
});

test("the worst attempt decides, and the check points into it", () => {
  const { verdict, reason, checks } = judge(definition, [PASSING, attempt(LOUD, LOUD), PASSING], 3);
  expect([verdict, reason]).toEqual(["fail", "It arrived. (1 of 3 attempts)"]);
  expect(checks[0]!.evidence).toEqual(["/attempts/1/evidence/receiver/1"]);
  expect(judge(definition, [attempt(QUIET, QUIET), PASSING], 2).verdict).toBe("inconclusive");
});

test("what was planned and not run never passes", () => {
  expect(judge(definition, [PASSING], 2).verdict).toBe("inconclusive");
  expect(judge(definition, [], 1).verdict).toBe("not-run");
  expect([worstVerdict(["pass", "not-run"]), worstVerdict([])]).toEqual(["inconclusive", "inconclusive"]);
});

test("an observation needs no control and is never said to hold, but fails the proof if it breaks", () => {
  const observing = (id) => ({ ...definition, scenario: { ...definition.scenario, observedOnly: [id] } });
  const both = evidence(["/ran", "/required", "/extra"]);
  expect(judge(observing("extra"), [attempt(QUIET, both)], 1)).toMatchObject({
    verdict: "pass",
    checks: [{ result: "holds" }, { result: "observed", control: "silent" }],
  });
  expect(judge(observing("extra"), [attempt(evidence(["/ran", "/extra"]), LOUD)], 1).verdict).toBe("fail");
  expect(judge(observing("required"), [attempt(QUIET)], 1)).toMatchObject({
    verdict: "pass",
    reason: expect.stringContaining("No control stands behind"),
  });
  expect(judge(observing("required"), [attempt(evidence([]))], 1).verdict).toBe("inconclusive");
});

const edits = [{ file: "host/door.js", replace: "check();", with: "" }];
const patch = { id: "door", digest: digestOfJson(edits), edits };

test.each([
  [{ kind: "bare-browser" }, "pass"],
  [{ kind: "guard-removed", patch }, "pass"],
  [{}, "inconclusive"],
  [{ kind: "guard-removed" }, "inconclusive"],
  [{ kind: "not-asked", patch }, "inconclusive"],
  [{ kind: "guard-removed", patch: { ...patch, edits: [{ ...edits[0], with: "leak();" }] } }, "inconclusive"],
])("a built-in scenario's control that says %j gives %s", (said, verdict) => {
  const builtIn = { ...definition, scenario: { ...definition.scenario, version: 1 } };
  const controls = [{ ...PASSING.controls[0], ...said }];
  expect(judge(builtIn, [{ ...PASSING, controls }], 1).verdict).toBe(verdict);
});
