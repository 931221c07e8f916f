import { expect, test } from "vitest";
import { thrown } from "../errors/error.harness.ts";
import { amend } from "./amendment.ts";
import { differenceOf } from "./difference.ts";
import { propose, publication, review } from "./draft.ts";
import { invitationOf, joined } from "./invitation.ts";
import { EMPTY_POLICY } from "./policy.ts";

const admin = (name, digit) => ({ name, roles: ["admin"], digest: digit?.repeat(64) });
const founding = { change: { kind: "founding" }, policy: EMPTY_POLICY };
const first = amend(undefined, { ...founding, appoint: [admin("alice", "a"), admin("bob", "b")] }, 0);
const person = (edition, name) => edition.people.find((one) => one.name === name);
const approved = (edition, author, reviewer, proposal) =>
  review(edition, propose(edition, proposal, "draft-1", author, 0), "approve", reviewer, 0);
const after = (edition, ...draft) => publication(edition, approved(edition, ...draft), 0).edition;
const CHANGE = { policy: { ...EMPTY_POLICY, baseline: { allow: ["a.example"] } } };
const answer = (edition, author, reviewer) => thrown(() => approved(edition, author, reviewer, CHANGE));
const code = (digest) => ({ digest, expiresAt: new Date(1000).toISOString() });
const invited = (edition, name, by, digest = "code") =>
  amend(edition, invitationOf(edition, name, person(edition, by), code(digest)), 0);
const rotated = (edition, one) => amend(edition, { change: { kind: "rotation" }, appoint: [one] }, 0);

const withTwo = after(first, "alice", "bob", { appoint: [admin("eve", "e"), admin("fay", "f")] });
const waiting = after(first, "alice", "bob", { appoint: [admin("eve")] });

test("nobody approves their own change by way of a person whom they brought in", () => {
  const withThree = after(withTwo, "eve", "bob", { appoint: [admin("gil", "c")] });
  const pairs = ["alice eve", "eve alice", "eve fay", "alice gil", "gil fay", "bob gil", "eve bob"];
  expect(pairs.map((pair) => answer(withThree, ...pair.split(" ")))).toEqual([
    "SCOPE_DENIED: alice wrote this draft and brought you in, so you cannot approve it. Ask bob.",
    "SCOPE_DENIED: You brought in eve, who wrote this draft, so you cannot approve it. Ask bob.",
    expect.stringContaining("alice brought in both you and eve"),
    expect.stringContaining("alice wrote this draft and brought you in"),
    expect.stringContaining("alice brought in both you and gil"),
    "ok",
    "ok",
  ]);
});

test("a rotation, other roles or another name hide no such tie, and a credential from somebody else ends it", () => {
  const ownRotation = rotated(withTwo, { ...person(withTwo, "eve"), digest: "1".repeat(64) });
  const otherRoles = after(withTwo, "bob", "alice", {
    appoint: [{ name: "eve", roles: ["admin", "auditor"] }],
  });
  const renamed = after(withTwo, "bob", "alice", { dismiss: ["eve"], appoint: [admin("ivy", "e")] });
  for (const [edition, name] of [
    [ownRotation, "eve"],
    [otherRoles, "eve"],
    [renamed, "ivy"],
  ])
    expect(answer(edition, "alice", name)).toContain("SCOPE_DENIED");
  expect(answer(after(withTwo, "bob", "alice", { appoint: [admin("eve", "2")] }), "alice", "eve")).toBe("ok");
});

test.each([
  [{ dismiss: ["bob"], appoint: [admin("eve", "e")] }, "Have the one who leaves add their successor first"],
  [{ appoint: [admin("bob", "e")] }, "neither of whom was brought in by the other"],
  [{ dismiss: ["alice"], appoint: [admin("eve")] }, "two administrators who have a credential"],
  [{ dismiss: ["bob"], appoint: [admin("bob")] }, "two administrators who have a credential"],
  [{ appoint: [admin("eve"), admin("eve", "e")] }, "appoints eve twice"],
])("no draft leaves too few administrators to approve the next: %#", (proposal, message) => {
  expect(thrown(() => propose(first, proposal, "draft-1", "alice", 0))).toContain(message);
});

test("the difference shows a new person, and who brought them in", () => {
  expect(differenceOf(first, waiting).map(({ fact }) => fact)).toEqual([
    "eve: admin; no credential yet",
    "eve: brought in by alice",
  ]);
});

test("a code works once, in time, and only while it is the person's latest", () => {
  const once = invited(waiting, "eve", "alice");
  const eve = joined(once, "code", "e".repeat(64), 999);
  expect(eve).toEqual({ ...admin("eve", "e"), addedBy: ["alice"] });
  const removed = after(once, "alice", "bob", { dismiss: ["eve"] });
  const anew = after(once, "alice", "bob", { dismiss: ["eve"], appoint: [admin("eve")] });
  for (const [edition, now] of [
    [once, 1000],
    [rotated(once, eve), 0],
    [invited(once, "eve", "alice", "next"), 0],
    [removed, 0],
    [anew, 0],
  ])
    expect(thrown(() => joined(edition, "code", "d".repeat(64), now))).toContain("UNAUTHENTICATED");
});

test("a code is only for a person with no credential, and ties them to whoever hands it out", () => {
  expect(thrown(() => invited(waiting, "bob", "alice"))).toContain("SCOPE_DENIED: bob has a credential");
  expect(thrown(() => invited(waiting, "zoe", "alice"))).toContain("UNAVAILABLE: Nobody is called zoe");
  expect(thrown(() => invited(waiting, "eve", "bob"))).toContain(
    "alice added eve, so alice hands out the code",
  );
  const auditor = after(first, "alice", "bob", { appoint: [{ name: "eve", roles: ["auditor"] }] });
  expect(person(invited(auditor, "eve", "bob"), "eve").addedBy).toEqual(["alice", "bob"]);
});

test("a change of roles keeps the credential that the person has when it is published", () => {
  const draft = approved(waiting, "bob", "alice", { appoint: [{ name: "eve", roles: ["auditor"] }] });
  const once = invited(waiting, "eve", "alice");
  const { edition } = publication(rotated(once, joined(once, "code", "e".repeat(64), 0)), draft, 0);
  expect(person(edition, "eve")).toMatchObject({ roles: ["auditor"], digest: "e".repeat(64) });
});
