import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { digestOfJson, scenarioDigest } from "../format/scenario.ts";
import { loadCatalogue } from "./catalogue.ts";

// Never change the line of a version that has been released: users have runs of it.
const KNOWN = JSON.parse(readFileSync(new URL("versions.harness.json", import.meta.url), "utf8"));
const shipped = [...loadCatalogue().scenarios];

test.each(shipped)("%s says and checks what its version stands for", (id, { scenario, checks }) => {
  const name = `${id}@${scenario.version}`;
  const witnesses = checks.map((check) => [check.id, check.witness]);
  const digest = digestOfJson([scenarioDigest(scenario), witnesses]).slice(-16);
  const fix = `Raise its version if that was released, and add "${name}": "${digest}" to versions.harness.json`;
  expect(KNOWN[name], fix).toBe(digest);
});

test.each(shipped)("the limits of %s give values, and name no parameter", (_id, { scenario }) => {
  const names = Object.keys(scenario.parameters).filter((name) => /[A-Z]/.test(name));
  const text = [scenario.guarantee, ...scenario.nonClaims].join(" ");
  expect(names.filter((name) => text.includes(name))).toEqual([]);
});
