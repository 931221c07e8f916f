import { estimateTokens, LaneproofError, MOST_RESULT_TOKENS } from "@laneproof/core";
import { expect, test } from "vitest";
import { contentOf, refusalOf } from "./mcp-results.ts";

const DONE = { outcome: "done", effects: [] };
const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const tree = (depth) =>
  depth === 0 ? "leaf" : Object.fromEntries(many(20, (n) => [`k${n}`, tree(depth - 1)]));

/** The JSON block, once the whole result is known to fit and to be well-formed. */
function fitted({ content }) {
  expect(estimateTokens(content.map(({ text }) => text).join(""))).toBeLessThanOrEqual(MOST_RESULT_TOKENS);
  expect(content[0].text).not.toMatch(/\\ud[89a-f]/);
  return JSON.parse(content[0].text);
}

test("a result that fits is only made well-formed", () => {
  expect(fitted(contentOf({ ...DONE, title: "Hi \ud83d" }))).toEqual({ ...DONE, title: "Hi \uFFFD" });
});

test.each([
  ["a long text", "😀".repeat(500_000)],
  ["a long list", many(200_000, (n) => n)],
  ["a wide object", Object.fromEntries(many(8000, (n) => [`key${n}`, n]))],
  ["a long key", { ["k".repeat(500_000)]: 1 }],
  ["a bushy object", tree(4)],
])("%s from the page is shortened, and the result says so", (_name, value) => {
  expect(fitted(contentOf({ ...DONE, result: { value } }))).toMatchObject({
    ...DONE,
    shortened: expect.stringContaining("too long"),
  });
});

test("a long address and title give way to the snapshot and the news", () => {
  const [snapshot, news] = ["漢".repeat(6000), [{ kind: "held", text: "Wait. ".repeat(80) }]];
  const result = contentOf({ ...DONE, url: "u".repeat(2e6), title: "漢".repeat(4000), snapshot, news });
  expect(fitted(result)).toMatchObject({ news, url: expect.stringMatching(/^u+…$/) });
  expect(result.content[1].text).toBe(snapshot);
});

test("of too many effects, those in doubt stay, and then the latest", () => {
  const effects = many(5000, (n) => ({ id: `e${n}`, epoch: 1, state: n === 3 ? "unknown" : "answered" }));
  const { effects: kept, omitted } = fitted(contentOf({ ...DONE, effects }));
  expect([kept[0].id, kept.at(-1).id]).toEqual(["e3", "e4999"]);
  expect(omitted).toEqual({ effects: 5000 - kept.length });
});

test("a refusal fits too", () => {
  const error = new LaneproofError("INVALID", `\ud83d${"x".repeat(1e6)}`);
  expect(fitted(refusalOf(error))).toMatchObject({ code: "INVALID" });
});
