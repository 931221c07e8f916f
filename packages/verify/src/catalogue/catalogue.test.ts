import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadCatalogue, planRun } from "./catalogue.ts";
import { scenarioDigest } from "../format/scenario.ts";

const shipped = loadCatalogue();
const { scenario } = shipped.scenarios.get("stale-epoch")!;

function loadWith(text) {
  const folder = mkdtempSync(join(tmpdir(), "catalogue-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "suites"));
  writeFileSync(join(folder, "stale-epoch.json"), text);
  return loadCatalogue(folder).scenarios.get("stale-epoch")!.scenario;
}

test("a scenario's digest follows what it says, not how it is saved", () => {
  const reordered = JSON.stringify(Object.fromEntries(Object.entries(scenario).toReversed()), null, 4);
  expect(scenarioDigest(loadWith(`\ufeff// note\r\n${reordered}`))).toBe(scenarioDigest(scenario));
  expect(scenarioDigest({ ...scenario, requiredChecks: ["timer"] })).not.toBe(scenarioDigest(scenario));
});

test.each([
  [{ nonclaims: [] }, /stale-epoch\.json is not valid: on line \d+, "nonclaims" .* write "nonClaims"/],
  [{ guarantee: undefined }, /"guarantee" is missing/],
  [{ requiredChecks: [] }, /"requiredChecks" must/],
  [{ requiredChecks: ["timr"] }, /unknown "timr": write "timer"/],
  [{ id: "other" }, /name the file other\.json/],
])("a scenario with %j is refused with the field and the fix", (change, message) => {
  expect(() => loadWith(JSON.stringify({ ...scenario, ...change }, null, 2))).toThrow(message);
});

test("a plan names a suite only if it runs all of it, and runs nothing twice", () => {
  expect(planRun(shipped, []).suite).toBe("core@2");
  expect(planRun(shipped, ["stale-epoch"], "core")).toEqual(planRun(shipped, []));
  expect(planRun(shipped, ["stale-epoch", "stale-epoch"])).toMatchObject({
    suite: null,
    scenarios: [{ scenario }],
  });
  expect(planRun(shipped, [], "all").scenarios).toHaveLength(shipped.scenarios.size - 6);
});
