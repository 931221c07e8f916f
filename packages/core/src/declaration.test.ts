import { expect, test } from "vitest";
import { formatDeclaration, parseDeclaration } from "./declaration.ts";

const least = { name: "a", owner: "b", allow: ["https://Shop.example/"] };

test("a lane that says nothing gets no effects and no files", () => {
  expect(parseDeclaration(least)).toMatchObject({
    effects: "none",
    downloads: false,
    uploads: [],
    ttlMs: 60_000,
  });
});

test("the normal spelling parses to the same terms", () => {
  const terms = parseDeclaration(least);
  expect(formatDeclaration(terms).allow).toEqual(["https://shop.example"]);
  expect(parseDeclaration(formatDeclaration(terms))).toEqual(terms);
});

test.each([
  [{ ...least, allow: undefined }, '"allow" is missing, so add it (origins that'],
  [{ ...least, efects: "allow" }, '"efects" is not a known field, so write "effects"'],
  [{ ...least, effects: "yes" }, '"effects" must be one of "none"'],
  [{ ...least, allow: "https://a.example" }, '"allow" must be a list'],
  [{ ...least, allow: ["https://a.example", "https://a.example/x"] }, '"allow[1]" is not valid'],
  [{ ...least, name: "a\nb" }, '"name" has the wrong form (a name of 1 to 200'],
  [{ ...least, ttlMs: 0 }, '"ttlMs" must be >= 1'],
  [null, "it must be a well-formed object"],
])("a bad declaration names the field and the fix: %#", (value, message) => {
  expect(() => parseDeclaration(value)).toThrow(message);
});
