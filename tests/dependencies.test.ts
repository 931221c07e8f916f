import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");
const read = (...path) => readFileSync(join(root, ...path), "utf8");
const published = JSON.parse(read("package.json"));

test.each(readdirSync(join(root, "packages")))("the root package has what %s depends on", (workspace) => {
  const { dependencies = {} } = JSON.parse(read("packages", workspace, "package.json"));
  const foreign = Object.keys(dependencies).filter((name) => !name.startsWith("@laneproof/"));
  expect(foreign.filter((name) => !(name in published.dependencies))).toEqual([]);
  expect(foreign.filter((name) => dependencies[name] !== "*")).toEqual([]);
});

test("the shipped code and types import only what the root package depends on", () => {
  const imported = readdirSync(join(root, "dist"), { recursive: true, encoding: "utf8" })
    .filter((file) => /\.(js|d\.ts)$/.test(file))
    .flatMap((file) => [
      ...read("dist", file).matchAll(/(?:^(?:import|export) .*from |^import |\bimport\()"([^"./][^"]*)"/gm),
    ])
    .map(([, specifier]) => /^(@[^/]+\/)?[^/]+/.exec(specifier!)![0])
    .filter((name) => !isBuiltin(name) && name !== published.name);
  expect(imported).toContain("commander");
  expect([...new Set(imported)].filter((name) => !(name in published.dependencies))).toEqual([]);
});
