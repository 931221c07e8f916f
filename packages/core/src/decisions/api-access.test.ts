import { describe, expect, test } from "vitest";
import { CALLER_GROUPS, callersOf, decideAccess } from "./api-access.ts";

const ADA = { device: "device", actor: "ada", generation: 2 };
const person = (role) => ({ role: "person", person: { name: "pat", roles: [role], digest: "" } });
const CALLERS = {
  stranger: { role: "stranger" },
  operator: { role: "operator" },
  holder: { role: "holder", laneId: "lane", epoch: 1, tokenDigest: "" },
  "other-holder": { role: "holder", laneId: "another", epoch: 1, tokenDigest: "" },
  opener: { role: "actor", ...ADA },
  "other-actor": { role: "actor", ...ADA, actor: "bea" },
  admin: person("admin"),
  approver: person("approver"),
  auditor: person("auditor"),
};
const UNDER_POLICY = {
  via: "loopback",
  people: [CALLERS.admin.person],
  laneId: "lane",
  opener: ADA,
  ownUser: false,
  request: {},
};
const decide = (call, caller, changes = {}) =>
  decideAccess({ ...UNDER_POLICY, call, caller: CALLERS[caller], ...changes });
const allowed = (call, changes?) =>
  Object.keys(CALLERS).filter((caller) => decide(call, caller, changes).kind === "allow");
const outcome = ({ kind, refusal }) => (kind === "refuse" ? `${refusal.code}: ${refusal.message}` : kind);

const PEOPLE = "admin approver auditor";
const ACTORS = "opener other-actor";

describe.each([
  ["operator", "lane.handoff lane.clear lane.pages lane.activate lane.takeover lane.admit lane.hand-back"],
  ["operator", "lane.dismiss slot.list slot.bind slot.remove slot.clear policy.found"],
  ["operator", "lane.stop lane.timeline lane.record-so-far lane.list-ended"],
  ["operator", "collections.list collections.purge"],
  [`operator ${ACTORS}`, "lane.open"],
  ["operator opener", "lane.history lane.record lane.pass lane.keep lane.resume"],
  ["operator holder opener", "lane.renew lane.release lane.ready"],
  ["operator holder opener approver auditor", "effect.list grant.list"],
  ["holder other-holder", "tool.call effect.different"],
  ["operator approver", "effect.show effect.picture"],
  ["approver", "effect.approve effect.deny effect.reconcile grant.grant grant.decline"],
  ["approver", "grant.withdraw grant.preview grant.lift grant.preview-action grant.decide-action"],
  [
    `operator ${PEOPLE}`,
    "lane.list effect.list-open grant.list-open grant.list-in-force console.link console.lanes",
  ],
  [`operator ${ACTORS} ${PEOPLE}`, "host.facts host.list policy.status policy.bundle"],
  ["admin auditor", "policy.history policy.version policy.drafts policy.difference audit.list"],
  ["admin", "policy.draft policy.approve policy.reject policy.publish policy.seen"],
  ["admin", "actor.invite actor.code actor.rotate actor.revoke person.invite"],
  [PEOPLE, "credential.rotate"],
  [Object.keys(CALLERS).join(" "), "actor.pair person.join"],
])("under a policy, exactly these: %s", (callers, calls) => {
  test.each(calls.split(" "))("may call %s", (call) => {
    expect(allowed(call).join(" ")).toBe(callers);
  });
});

test.each([
  ["effect.approve", "operator", { people: undefined }, "allow"],
  ["effect.approve", "holder", { people: undefined }, "SCOPE_DENIED: Only the operator may do that"],
  ["effect.approve", "operator", {}, "SCOPE_DENIED: Only an approver may do that"],
  ["actor.invite", "operator", { people: [CALLERS.auditor.person] }, "allow"],
  ["actor.invite", "operator", {}, "SCOPE_DENIED: This policy has administrators"],
  ["actor.invite", "operator", { people: undefined }, "allow"],
  ["audit.list", "operator", { people: undefined }, "allow"],
  ["audit.list", "operator", { people: [] }, "SCOPE_DENIED: Under a policy, only an administrator"],
  [
    "actor.invite",
    "operator",
    { people: [CALLERS.auditor.person, CALLERS.admin.person] },
    "has administrators",
  ],
  ["lane.list", "stranger", {}, 'UNAUTHENTICATED: Send "Authorization: Bearer TOKEN", with the token from'],
  [
    "policy.draft",
    "operator",
    { people: undefined },
    "Only an administrator may do that, and this is the operator's token",
  ],
  ["lane.open", "holder", {}, "Only the operator or a paired actor may do that, and this is a lease's token"],
  [
    "lane.record",
    "other-actor",
    {},
    "or the actor that opened this lane may do that, and this is the credential of the actor bea",
  ],
  [
    "tool.call",
    "admin",
    { caller: { role: "person", person: { name: "pat", roles: ["admin", "auditor"] } } },
    "Only a lease's holder may do that, and this is the credential of pat (admin, auditor)",
  ],
  ["lane.renew", "stranger", { laneId: undefined }, "UNAUTHENTICATED"],
  ["lane.renew", "admin", { opener: undefined }, "SCOPE_DENIED"],
  ["effect.approve", "holder", { via: "no-host" }, "Only an approver may do that"],
  ["tool.call", "operator", { request: undefined }, "allow"],
  ["lane.open", "opener", { request: undefined }, "allow"],
  ["lane.renew", "other-holder", {}, "SCOPE_DENIED: That token is for another lane"],
  ["lane.renew", "opener", { opener: undefined }, "find-opener"],
  ["lane.renew", "opener", { opener: null }, "SCOPE_DENIED"],
  ["lane.renew", "opener", { opener: { ...ADA, generation: 1 } }, "SCOPE_DENIED"],
  ["lane.handoff", "opener", { opener: undefined }, "SCOPE_DENIED"],
  ["effect.list", "admin", {}, "Only this lane's holder, the operator or an approver or an auditor may"],
  ["effect.list", "admin", { via: "no-host" }, "Only the operator or an approver or an auditor may"],
  ["tool.call", "operator", {}, "SCOPE_DENIED: A tool acts on the lane of its token"],
  ["effect.different", "operator", {}, "SCOPE_DENIED: Only a lane's holder states that"],

  [
    "lane.open",
    "operator",
    { via: "tls", request: { network: true, uploads: true, evidence: true } },
    "allow",
  ],
  ["lane.open", "opener", { via: "tls", request: { network: true, uploads: true } }, 'Leave "network" out'],
  ["lane.open", "opener", { via: "tls", request: { uploads: true } }, 'Leave "uploads" out'],
  ["lane.open", "opener", { request: { evidence: true } }, 'Only the operator chooses "evidence"'],
  ["lane.open", "opener", { request: { uploads: true }, ownUser: undefined }, "check-user"],
  ["lane.open", "opener", { via: "tls", ownUser: undefined }, "allow"],
  ["lane.pass", "opener", { request: { holder: "ada" } }, "allow"],
  ["lane.pass", "opener", { request: { holder: "bea" } }, "SCOPE_DENIED: An actor does that for itself only"],
  ["lane.pass", "operator", { request: { holder: "bea" } }, "allow"],

  [
    "policy.bundle",
    "stranger",
    {},
    'UNAUTHENTICATED: Send "Authorization: Bearer TOKEN" with your credential',
  ],
  ["policy.bundle", "stranger", { request: undefined }, "allow"],
  ["policy.bundle", "stranger", { ownUser: true }, "allow"],
  ["policy.bundle", "holder", { ownUser: undefined }, "check-user"],
  ["policy.bundle", "stranger", { ownUser: undefined, request: { follower: true } }, "allow"],
])("%s by %s with %j: %s", (call, caller, changes, expected) => {
  const access = decide(call, caller, changes);
  if (expected === "allow") expect(access.kind).toBe("allow");
  else expect(outcome(access)).toContain(expected);
});

test.each([
  ["seesValues", "effect.list", {}, "operator approver"],
  ["asLastLease", "effect.list", {}, "opener"],
  ["asLastLease", "lane.history", {}, ""],
  ["seesSlotHolders", "host.list", {}, `operator ${PEOPLE}`],
  ["publicUploadsOnly", "lane.open", { request: { uploads: true } }, ACTORS],
  ["publicUploadsOnly", "lane.open", { request: { uploads: true }, ownUser: true }, ""],
])("%s in %s with %j holds for exactly: %s", (permission, call, changes, callers) => {
  const having = allowed(call, changes).filter((one) => decide(call, one, changes).permissions[permission]);
  expect(having.join(" ")).toBe(callers);
});

test("the OpenAPI document can name the callers of a call that refuses nobody", () => {
  expect(callersOf("actor.pair").map((group) => CALLER_GROUPS[group])).toEqual(["anybody"]);
});
