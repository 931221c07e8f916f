import { expect, test } from "vitest";
import { thrown } from "../errors/error.harness.ts";
import { claimsOver, ClaimTable } from "./claims.ts";
import { claimsOf, SITE } from "./ledger.harness.ts";

test.each([
  ["/r/1", "must be a whole web URL"],
  ["ftp://shop.example/r", "must be a whole web URL"],
  [`${SITE}/r/*`, 'has a "*"'],
  [`${SITE}/r?id=1`, "has a user name, query or fragment"],
  ["https://other.example/r", "is on https://other.example, where the lane may not act"],
  [SITE + "/r".repeat(101), "has over 100 segments"],
])("a claim that cannot be enforced is refused: %#", (url, problem) => {
  expect(thrown(() => claimsOf(SITE, url))).toContain(`INVALID: "claims[1]" is not valid: it ${problem}`);
});

test.each([
  ["/r/1", ["/r/1", "/r", ""]],
  ["/r/1.htm", ["/r/1.htm", "/r/1", "/r", ""]],
  ["/r/1.yml", ["/r/1.yml", "/r/1", "/r", ""]],
  ["/r.js/1", ["/r.js/1", "/r.js", ""]],
])("the claims over %s, from the narrowest, are %j", (path, paths) => {
  expect(claimsOver(new URL(SITE + path))).toEqual(paths.map((one) => SITE + one));
});

test("the end of a host's name is not a format", () => {
  expect(claimsOver(new URL("https://shop.js/"))).toEqual(["https://shop.js"]);
});

test("the longest claim covers what is below it, and no longer one is looked up", () => {
  const [longest] = claimsOf(SITE + "/r".repeat(100));
  const over = claimsOver(new URL(`${longest}/more/1.json`));
  expect([over[0], over.length]).toEqual([longest, 101]);
});

test("a claim ends with the last of those who keep it, however often each drops it", () => {
  const table = new ClaimTable();
  const holderAfter = (reference) => {
    table.drop([SITE], reference);
    return table.foreign([SITE], "b")?.lane;
  };
  for (const reference of ["lane", "effect"]) table.keep([SITE], reference, "a");
  expect(["lane", "lane", "effect", "effect"].map(holderAfter)).toEqual(["a", "a", undefined, undefined]);
});
