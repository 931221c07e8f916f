import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";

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
