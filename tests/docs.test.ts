import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { shippedFiles } from "./package.harness.ts";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true }).map((name) =>
    posix.join(folder, name.replaceAll("\\", "/")),
  );
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "artifacts/README.md",
  ...filesIn("docs"),
  ...filesIn("examples"),
  ...filesIn("skills"),
].filter((path) => path.endsWith(".md"));

const prose = (page) => read(page).replaceAll(/^ *```[^]*?^ *```/gm, "");

/** As GitHub makes them from headings. */
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const LINKS = PAGES.flatMap((page) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  })),
);

test("every relative link leads to a file, and to a heading in it", () => {
  const broken = LINKS.filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("every relative link in the installed package leads to something in it", () => {
  const shipped = shippedFiles(ROOT);
  expect(
    shipped
      .filter((path) => /^(?!dist\/|artifacts\/example\/).*\.md$/.test(path))
      .toSorted((a, b) => a.localeCompare(b)),
  ).toEqual(PAGES.toSorted((a, b) => a.localeCompare(b)));
  const isShipped = (target) =>
    shipped.some((path) => path === target || path.startsWith(posix.join(target, "/")));
  expect(LINKS.filter(({ target }) => !isShipped(target))).toEqual([]);
});

test("the README links to every page", () => {
  const linked = new Set(LINKS.filter(({ page }) => page === "README.md").map(({ target }) => target));
  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.has(page))).toEqual([]);
});

test("every source path that a page names exists", () => {
  const named = PAGES.flatMap((page) =>
    [...prose(page).matchAll(/`((?:packages|tests|scripts|bench|docs|\.ci)\/[^`]*)`/g)].map(
      ([, path]) => path,
    ),
  );
  // A placeholder, such as NAME or *, stands for something in the folder before it.
  const fixed = named.map((path) => path.replace(/[^/]*(?:NAME|ID|\*).*/, ""));
  expect(fixed).not.toEqual([]);
  expect(fixed.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

function linesOfSource(path) {
  const files = path.endsWith(".ts") ? [path] : filesIn(path);
  return files
    .filter((file) => /(?<!\.test|\.harness)\.tsx?$/.test(file))
    .reduce((sum, file) => sum + read(file).split("\n").length - 1, 0);
}

const TRUSTED = [...read("docs/threat-model.md").matchAll(/\| (\w+) +\| (`[^|]+)\| ([\d,]+) +\|$/gm)].map(
  ([, workspace, names, lines]) => ({
    paths: [...names.matchAll(/`(.*?)`/g)].map(([, name]) => `packages/${workspace}/src/${name}`),
    stated: Number(lines.replaceAll(",", "")),
  }),
);

test("the threat model gives the size of the trusted code to within 10%", () => {
  const wrong = TRUSTED.map((row) => ({
    ...row,
    actual: row.paths.reduce((sum, path) => sum + linesOfSource(path), 0),
  })).filter(({ stated, actual }) => Math.abs(stated - actual) > actual / 10);
  expect(wrong).toEqual([]);
});

test("the threat model lists every folder that enforces or verifies", () => {
  const listed = new Set(TRUSTED.flatMap(({ paths }) => paths));
  const unlisted = ["core", "store", "host", "verify"]
    .flatMap((workspace) =>
      readdirSync(join(ROOT, "packages", workspace, "src"), { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => `packages/${workspace}/src/${name}`),
    )
    .filter((folder) => !listed.has(folder) && linesOfSource(folder) > 0);
  // Saved sessions, `learn`, the timeline and the audit log admit no command or request.
  expect(unlisted.filter((folder) => !/\/(collections|learn|learning|timeline|audit)$/.test(folder))).toEqual(
    [],
  );
});

test("every npm script that a page names exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  const named = PAGES.flatMap((page) => [...read(page).matchAll(/npm run (?:-s )?([\w:]+)/g)]);
  expect(named.map(([, name]) => name).filter((name) => !(name in scripts))).toEqual([]);
});
