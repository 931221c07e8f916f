import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesUnder } from "../scripts/tool.js";

const root = join(import.meta.dirname, "..");
const read = (...path) => readFileSync(join(root, ...path), "utf8");
const published = JSON.parse(read("package.json"));

test.each(readdirSync(join(root, "packages")))("the root package has what %s depends on", (workspace) => {
  const { dependencies = {} } = JSON.parse(read("packages", workspace, "package.json"));
  const foreign = Object.keys(dependencies).filter((name) => !name.startsWith("@laneproof/"));
  expect(
    foreign.filter((name) => !(name in { ...published.dependencies, ...published.devDependencies })),
  ).toEqual([]);
  expect(foreign.filter((name) => dependencies[name] !== "*")).toEqual([]);
});

/** The libraries that these files of dist/ import. */
const librariesOf = (files) =>
  files
    .flatMap((file) => [
      ...read("dist", file).matchAll(/(?:^(?:import|export) .*from |^import |\bimport\()"([^"./#][^"]*)"/gm),
    ])
    .map(([, specifier]) => /^(@[^/]+\/)?[^/]+/.exec(specifier!)![0])
    .filter((name) => !isBuiltin(name) && name !== published.name);

test("the shipped code and types import only what the root package depends on", () => {
  const code = librariesOf([...new Set(Object.values(JSON.parse(read("dist/modules.json"))))]);
  const types = librariesOf(filesUnder(join(root, "dist")).filter((file) => file.endsWith(".d.ts"))).filter(
    (name) => !read("dist/workspaces.d.ts").includes(`declare module "${name}"`),
  );
  expect(code).toContain("playwright-core");
  expect(types).toContain("typebox");
  expect([...new Set([...code, ...types])].filter((name) => !(name in published.dependencies))).toEqual([]);
});

test("the licences of bundled libraries are shipped", () => {
  expect(read("dist/THIRD-PARTY-LICENSES.txt")).toMatch(
    /^typebox \d\S+\n\n[^]*Permission is hereby granted/m,
  );
});

test.each([...readdirSync(join(root, "packages")).map((name) => `packages/${name}`), "bench"])(
  "turbo runs every test of %s",
  (workspace) => {
    const tiers = filesUnder(join(root, workspace, "src"))
      .filter((file) => /\.test\.tsx?$/.test(file))
      .map((file) => (/\.(browser|slow)\.test\./.test(file) ? "tier:integration" : "tier:unit"));
    const { scripts } = JSON.parse(read(workspace, "package.json"));
    expect(new Set(Object.keys(scripts).filter((name) => name.startsWith("tier:")))).toEqual(new Set(tiers));
  },
);
