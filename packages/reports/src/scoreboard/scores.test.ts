import { expect, test } from "vitest";
import { judge, loadCatalogue } from "@laneproof/verify";
import { scoresOf, wordsFor, wordsForProof } from "./scores.ts";

const definition = loadCatalogue().scenarios.get("storage-isolation")!;
const MARKER = `?${definition.scenario.parameters.marker}`;

function evidence(foundByB, offers) {
  const reads = [
    ["a", MARKER],
    ["b", foundByB ? MARKER : ""],
  ];
  return {
    receiver: reads.map(([actor, query], at) => {
      return { seq: at + 1, at, site: "app", kind: "request", path: `/read/${actor}/opfs`, query };
    }),
    observations: [
      { name: "target", at: 0, afterSeq: 0, value: { version: "1", configuration: [], offers } },
    ],
    history: [],
    spans: [],
  };
}

const attempt = (leaks, offers = ["storage-isolation/opfs"], controlFires = true) => ({
  seed: 0,
  traceId: "",
  evidence: evidence(leaks, offers),
  controls: [{ removes: "", traceId: "", evidence: evidence(controlFires, []) }],
});

test.each([
  ["held", [attempt(false), attempt(false)]],
  ["held, not offered", [attempt(false, [])]],
  ["held 1 of 2", [attempt(false), attempt(false, undefined, false)]],
  ["**leak**", [attempt(true)]],
  ["**leak 1 of 3**", [attempt(false), attempt(true), attempt(false)]],
  ["through 2 of 2, not offered", [attempt(true, []), attempt(true, [])]],
  ["–", [attempt(false, undefined, false)]],
  ["–", []],
])("a cell says %s", (words, attempts) => {
  expect(wordsFor(scoresOf(definition, { attempts }).get("opfs")!)).toBe(words);
});

test("a leak that comes sometimes is k of n in the proof too", () => {
  const { checks } = judge(definition, [attempt(false), attempt(true), attempt(false)], 3);
  expect(checks.find(({ id }) => id === "opfs")!.finding).toMatch(/, in 1 of 3 attempts\.$/);
});

test("promising less changes the wording, and never makes a pass", () => {
  expect(judge(definition, [attempt(true, [])], 1)).toMatchObject({
    verdict: "fail",
    reason: expect.stringMatching(/^Not offered/),
  });
});

test.each([
  [["connection"], "**leak (connection)**"],
  [["connection", "request"], "**leak**"],
])("a forbidden origin that got %j is told as %s", (kinds, words) => {
  const receiver = kinds.map((kind, at) => ({ seq: at + 1, at, site: "popup", kind }));
  const attempts = [{ ...attempt(false), evidence: { ...evidence(false, ["egress-origins"]), receiver } }];
  const egress = loadCatalogue().scenarios.get("egress-origins")!;
  expect(wordsFor(scoresOf(egress, { attempts }).get("popup")!)).toBe(words);
});

test.each([
  ["not offered", { verdict: "not-run", notOffered: true, checks: [] }],
  ["–", { verdict: "not-run", checks: [] }],
  ["–", { verdict: "inconclusive", checks: [{ id: "a", result: "holds" }] }],
  ["held", { verdict: "pass", checks: [{ id: "a", result: "holds" }] }],
  ["held, not offered", { verdict: "pass", checks: [{ id: "a", result: "holds", offered: false }] }],
  ["broke a, not offered", { verdict: "fail", checks: [{ id: "a", result: "broken", offered: false }] }],
  [
    "**broke b**",
    {
      verdict: "fail",
      checks: [
        { id: "a", result: "broken", offered: false },
        { id: "b", result: "broken" },
      ],
    },
  ],
])("a scenario's cell reads %s", (words, proof) => expect(wordsForProof(proof)).toBe(words));
