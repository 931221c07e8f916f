import { expect, test } from "vitest";
import { amend, revocation } from "./amendment.ts";
import { generationOf } from "./bundle.ts";
import { differenceOf } from "./difference.ts";
import { propose, publication, review } from "./draft.ts";

const person = (name, digit) => ({ name, roles: ["admin"], digest: digit.repeat(64) });
const policy = (baseline, actors = ["ada"]) => ({
  format: "laneproof/policy/v1",
  baseline: { allow: [], ...baseline },
  grants: actors.map((actor) => ({ actor, allow: [] })),
});
const first = amend(
  undefined,
  { change: { kind: "founding" }, policy: policy({}), appoint: [person("alice", "a"), person("bob", "b")] },
  0,
);
const drafted = (proposal, current = first) => propose(current, proposal, "draft-1", "alice", 0);
const published = (current, draft) =>
  publication(current, review(current, draft, "approve", "bob", 0), 0).edition;

test("a draft is published once, and only after somebody else has approved it", () => {
  const draft = drafted({ policy: policy({ effects: "allow" }) });
  expect(() => publication(first, draft, 0)).toThrow("Nobody has approved");
  expect(() => review(first, draft, "approve", "alice", 0)).toThrow("cannot approve it");
  expect(() => publication(first, review(first, draft, "reject", "alice", 0), 0)).toThrow("already rejected");
  const done = publication(first, review(first, draft, "approve", "bob", 0), 0);
  expect(done.edition).toMatchObject({ version: 2, change: { author: "alice", reviewer: "bob" } });
  expect(() => publication(done.edition, done.draft, 0)).toThrow("already published");
});

test("a draft survives a rotation and keeps it, but cannot undo a revocation unseen", () => {
  const draft = drafted({ policy: policy({ effects: "allow" }) });
  const rotated = amend(first, { change: { kind: "rotation" }, rotate: ["ada"] }, 0);
  expect(generationOf(published(rotated, draft), "ada")).toBe(2);
  expect(() => published(amend(first, revocation(first, "ada", "bob"), 0), draft)).toThrow("Draft it again");
});

test("a grant that comes back does not bring its generation back", () => {
  const without = published(first, drafted({ policy: policy({}, []) }));
  expect(generationOf(published(without, drafted({ policy: first.policy }, without)), "ada")).toBe(2);
});

test.each([
  [{ dismiss: ["bob"] }, "at least two"],
  [{ appoint: [person("eve", "a")] }, "share a credential"],
  [{ appoint: [person("ada", "c")] }, "both a person and an actor"],
  [{ policy: first.policy }, "changes nothing"],
  [{ policy: { ...first.policy, expiresAt: "1969-01-01T00:00:00Z" } }, "has expired"],
])("a draft that could not be published is refused at once: %#", (proposal, message) => {
  expect(() => drafted(proposal)).toThrow(message);
});

test("the difference shows reordered rules, an empty list of devices and a look-alike letter", () => {
  const rules = ["deny", "allow"].map((effect) => ({ url: "/pay", effect }));
  const facts = (before, after) =>
    differenceOf({ policy: policy(before), people: [] }, { policy: policy(after), people: [] }).map(
      ({ fact }) => fact,
    );
  expect(facts({ rules }, { rules: rules.toReversed() })).toContain("rules[0]: * /pay allow");
  expect(facts({ devices: [] }, {})).toEqual(["only on the devices: (none)"]);
  expect(facts({}, { allow: ["https://\u0430.example"] })).toEqual(["allow: https://\\u0430.example"]);
});
