import { expect, test } from "vitest";
import { thrown } from "../errors/error.harness.ts";
import { amend, revocation } from "./amendment.ts";
import { generationOf } from "./bundle.ts";
import { amendmentOf, propose, publication, review } from "./draft.ts";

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
  expect(thrown(() => publication(first, draft, 0))).toContain("SCOPE_DENIED: Nobody has approved draft-1");
  expect(thrown(() => review(first, draft, "approve", "alice", 0))).toContain(
    "SCOPE_DENIED: You wrote this draft",
  );
  expect(thrown(() => publication(first, review(first, draft, "reject", "alice", 0), 0))).toContain(
    "STALE_REVISION: draft-1 is already rejected",
  );
  const done = publication(first, review(first, draft, "approve", "bob", 0), 0);
  expect(done.edition).toMatchObject({ version: 2, change: { author: "alice", reviewer: "bob" } });
  expect(thrown(() => publication(done.edition, done.draft, 0))).toContain("already published");
});

test("a draft survives a rotation and keeps it, but cannot undo a revocation unseen", () => {
  const draft = drafted({ policy: policy({ effects: "allow" }) });
  const rotated = amend(first, { change: { kind: "rotation" }, rotate: ["ada"] }, 0);
  expect(generationOf(published(rotated, draft), "ada")).toBe(2);
  expect(thrown(() => published(amend(first, revocation(first, "ada", "bob"), 0), draft))).toContain(
    "STALE_REVISION: That draft was written for version 1, and version 2",
  );
});

test("a grant that comes back does not bring its generation back", () => {
  const without = published(first, drafted({ policy: policy({}, []) }));
  expect(generationOf(published(without, drafted({ policy: first.policy }, without)), "ada")).toBe(2);
});

test.each([
  [{ dismiss: ["bob"] }, "INVALID: Every change needs two administrators"],
  [{ appoint: [person("eve", "a")] }, "INVALID: Two people would share a credential"],
  [{ appoint: [person("ada", "c")] }, "INVALID: ada names both a person and an actor"],
  [{ policy: first.policy }, "INVALID: That draft changes nothing"],
  [{ policy: { ...first.policy, expiresAt: "1970-01-01T00:00:00Z" } }, "INVALID: That policy has expired"],
  [{ appoint: [{ ...person("bob", "b"), roles: ["auditor"] }] }, "needs two administrators"],
  [{ dismiss: ["alice", "eve"] }, "INVALID: Nobody is called eve"],
  [{ policy: policy({ effects: "allow" }), revision: 7 }, "written for version 7"],
])("a draft that could not be published is refused at once: %#", (proposal, message) => {
  expect(thrown(() => drafted(proposal))).toContain(message);
});

test("an approval can be withdrawn until the draft is published, and no other review can be changed", () => {
  const open = drafted({ policy: policy({ effects: "allow" }) });
  const [approved, rejected] = ["approve", "reject"].map((decision) =>
    review(first, open, decision, "bob", 0),
  );
  const reviews = (draft) =>
    ["approve", "reject"].map(
      (decision) => thrown(() => review(first, draft, decision, "eve", 0)).split(":")[0],
    );
  expect([approved, rejected, publication(first, approved, 0).draft].map(reviews)).toEqual([
    ["STALE_REVISION", "ok"],
    ["STALE_REVISION", "STALE_REVISION"],
    ["STALE_REVISION", "STALE_REVISION"],
  ]);
});

test("a draft and its version say who wrote it, who reviewed it and why", () => {
  const proposal = { appoint: [person("eve", "e")], dismiss: ["alice"], note: "I leave.", restores: 1 };
  const draft = drafted(proposal);
  expect(draft).toEqual({
    ...proposal,
    format: "laneproof/draft/v1",
    id: "draft-1",
    author: "alice",
    createdAt: "1970-01-01T00:00:00.000Z",
    state: "open",
    revision: 1,
  });
  expect(amendmentOf(draft).change.reviewer).toBeUndefined();
  expect(published(first, draft)).toEqual({
    ...first,
    version: 2,
    revision: 2,
    change: { kind: "review", author: "alice", reviewer: "bob", note: "I leave.", restores: 1 },
    people: [person("bob", "b"), { ...person("eve", "e"), addedBy: ["alice"] }],
  });
});

test("a revocation takes one actor's grant and generation, and a rotation only the generation", () => {
  const two = amend(first, { change: { kind: "signing" }, policy: policy({}, ["ada", "bea"]) }, 0);
  const actors = [
    { name: "ada", generation: 2 },
    { name: "bea", generation: 1 },
  ];
  const revoked = amend(two, revocation(two, "ada", "bob"), 0);
  expect(revoked).toMatchObject({
    policy: policy({}, ["bea"]),
    actors,
    change: { kind: "revocation", author: "bob", note: "Revoked ada." },
  });
  const rotation = { change: { kind: "rotation" }, rotate: ["ada"] };
  const rotated = amend(two, rotation, 0);
  expect(rotated).toMatchObject({ policy: two.policy, actors, version: 3, revision: 2 });
  expect(generationOf(amend(rotated, rotation, 0), "ada")).toBe(3);
});

test("only an actor with a grant can be revoked or rotated", () => {
  const refusal = "UNAVAILABLE: The policy has no grant for eve";
  expect(thrown(() => revocation(first, "eve", "bob"))).toContain(refusal);
  expect(thrown(() => amend(first, { change: { kind: "rotation" }, rotate: ["ada", "eve"] }, 0))).toContain(
    refusal,
  );
});

test("the first version needs a policy, and nothing else", () => {
  const change = { kind: "rotation" };
  expect(thrown(() => amend(undefined, { change }, 0))).toContain(
    "INVALID: The first version needs a policy",
  );
  const { grants: _grants, ...bare } = policy({});
  expect(amend(undefined, { change, policy: bare }, 0)).toEqual({
    version: 1,
    revision: 1,
    issuedAt: "1970-01-01T00:00:00.000Z",
    change,
    policy: bare,
    people: [],
    actors: [],
  });
});
