import { expect, test } from "vitest";
import { matchesEntry, matchesVersion, momentIn } from "./filters.ts";

const entry = {
  at: "2030-01-31T10:00:00.000Z",
  kind: "policy.rejected",
  by: "person:alice",
  details: { reason: "Too Wide", version: 7 },
};
const at = Date.parse(entry.at);

test.each([
  [{}, true],
  [{ kind: "Policy.", by: "Alice", q: "wide  too 7", since: at, until: at }, true],
  [{ by: "person:alice", q: "rejected alice" }, true],
  [{ kind: "rejected" }, false],
  [{ by: "lice" }, false],
  [{ q: "wide narrow" }, false],
  [{ q: "reason" }, false],
  [{ since: at + 1 }, false],
  [{ until: at - 1 }, false],
])("an entry matches %j: %s", (filter, matches) => {
  expect(matchesEntry(entry, filter)).toBe(matches);
});

test("a version is found by each of its people, and by words of its note and difference", () => {
  const view = {
    change: { kind: "review", author: "alice", reviewer: "bob", note: "For the sale" },
    publisher: "eve",
    difference: [{ place: "grant ada", fact: "allow: https://shop.example" }],
  };
  const people = ["Alice", "bob", "eve", "ada"].map((person) => matchesVersion(view, { person }));
  const words = ["SALE shop.example ada", "sale docs"].map((q) => matchesVersion(view, { q }));
  expect([people, words]).toEqual([
    [true, true, true, false],
    [true, false],
  ]);
});

test.each([
  ["2030-01-31", "first", "2030-01-31T00:00:00.000Z"],
  ["2030-01-31", "last", "2030-01-31T23:59:59.999Z"],
  ["2030-01-31 09:30", "last", "2030-01-31T09:30:00.000Z"],
  ["2030-01-31T09:30:01.5+02:00", "first", "2030-01-31T07:30:01.500Z"],
  ...["2030-02-30", "2030-13-01", "2030-01-31T25:00", "31/01/2030", "5", ""].map((text) => [
    text,
    "first",
    "",
  ]),
])("%j as the %s moment is %j", (text, end, time) => {
  expect(momentIn(text, end)).toBe(time === "" ? undefined : Date.parse(time));
});
