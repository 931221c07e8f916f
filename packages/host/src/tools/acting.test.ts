import { describe, expect, test } from "vitest";
import { EffectPages } from "./effect-pages.ts";
import { indexOfOption, obstacleToChoosing } from "./fields.ts";
import { parseChord } from "./keys.ts";
import { obstacleIn, OBSTACLES } from "./obstacles.ts";
import { passwordDemandOf } from "./password-demand.ts";

test.each([
  ["enter", "Enter"],
  ["Ctrl + S", "Control+s"],
  ["cmd+shift+z", "Meta+Shift+Z"],
  ["Control++", "Control++"],
  ["+", "+"],
  [" ", " "],
  ["A", "A"],
  ["f2", "F2"],
  ["Shift", "Shift"],
])("the key %j is %j", (written, chord) => expect(parseChord(written)).toBe(chord));

test.each(["PRIVATE", "Control+PRIVATE", "a+b", "Control+", "é", "constructor"])(
  "%j is refused as a key, and not quoted",
  (written) => expect(() => parseChord(written)).toThrow(/^(?!.*PRIVATE).*give "text"/),
);

test("an option is found by its label before its value, and a long list is cut short", () => {
  const option = (label, value, disabled = false) => ({ label, value, disabled });
  const options = [
    option("One", "2"),
    option("2", "x"),
    option("Old", "o", true),
    option("\u00a0 Sub  page", "s"),
  ];
  expect(["2", "x", "one", "Sub page", "none"].map((one) => indexOfOption(options, one))).toEqual([
    1, 1, 0, 3, -1,
  ]);
  expect(obstacleToChoosing({ options, multiple: true }, ["One", "Old"])).toMatch(/^Option 2 .* is disabled/);
  expect(() => obstacleToChoosing({ options, multiple: false }, ["One", "2"])).toThrow("exactly one");
  const many = Array.from({ length: 60 }, (_, at) => option(`${at}`, `${at}`));
  expect(obstacleToChoosing({ options: many, multiple: false }, ["x"])).toContain('"49", and 10 more');
});

test("an obstacle is the last in the log, with the page's words quoted and no typed text", () => {
  const cover =
    '<input value="PRIVATE" id="a"/> from <div>Say "yes"\nnow</div> subtree intercepts pointer events';
  expect(obstacleIn({ log: ["  - element is not visible", `  2 × ${cover}`, "  - waiting 20ms"] })).toContain(
    String.raw`markup is "<input id=\"a\"/>" inside "<div>Say \"yes\" now</div>".`,
  );
  const log = ["  - element is not enabled", '  - fill("<PRIVATE> intercepts pointer events")'];
  expect(obstacleIn({ log })).toBe(OBSTACLES.disabled);
});

test.each([
  [401, 'basic realm="a"', "Basic"],
  [401, "Negotiate\nNTLM", "NTLM"],
  [401, 'Digest realm="a, Basic b", qop="auth"', "Digest"],
  [401, 'Bearer realm="a", Basic realm="b"', "Basic"],
  [401, "Bearer", undefined],
  [200, "Basic", undefined],
])("status %i with the challenge %j asks for %s", (status, challenge, scheme) =>
  expect(passwordDemandOf("https://a.example/x", status, { "WWW-Authenticate": challenge })?.scheme).toBe(
    scheme,
  ),
);

describe("an effect's page", () => {
  const effect = (id, state = "in-flight") => ({
    id,
    method: "POST",
    url: "https://a.example/save?n=",
    state,
  });
  const request = (id, pageId) => ({
    id,
    pageId,
    method: "POST",
    url: "https://a.example/save?n=1",
    blocksPage: true,
  });

  test("is that of the first request like it, whichever is reported first and however often", () => {
    const pages = new EffectPages();
    pages.requestStarted(request("1", "A"), 0);
    pages.hear(effect("a"), 0);
    pages.hear(effect("b"), 0);
    pages.requestStarted(request("1", "A"), 0);
    expect(pages.requestStarted(request("2", "B"), 0)).toEqual(effect("b"));
    expect([pages.pageOf(effect("a")), pages.pageOf(effect("b"))]).toEqual(["A", "B"]);
  });

  test("is not that of a request that has ended, or begins much later", () => {
    const pages = new EffectPages();
    pages.requestStarted(request("1", "A"), 0);
    pages.requestEnded("1");
    pages.hear(effect("a"), 0);
    pages.requestStarted(request("2", "B"), 60_000);
    expect(pages.pageOf(effect("a"))).toBeUndefined();
  });

  test("is blocked by a held navigation only until the page gives that up", () => {
    const pages = new EffectPages();
    pages.requestStarted(request("1", "A"), 0);
    pages.hear(effect("a", "held"), 0);
    expect([pages.isBlocked("A"), pages.isBlocked("B")]).toEqual([true, false]);
    pages.requestEnded("1");
    expect(pages.isBlocked("A")).toBe(false);
  });
});
