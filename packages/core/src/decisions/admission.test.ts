import fc from "fast-check";
import { expect, test } from "vitest";
import { LaneproofError } from "../errors/error.ts";
import { authorityOf } from "../policy/authority.ts";
import { parsePolicy, POLICY_FORMAT } from "../policy/policy.ts";
import { parsed, SITE, termsOf } from "../request/request.harness.ts";
import { decideAdmission } from "./admission.ts";

const NO = new LaneproofError("UNAVAILABLE", "No.");
const rarely = (value, otherwise?) =>
  fc.oneof({ arbitrary: fc.constant(otherwise), weight: 5 }, { arbitrary: fc.constant(value), weight: 1 });
const modes = fc.constantFrom("none", "approve", "allow");

const moments = fc
  .record({
    kind: rarely("vacant", "held"),
    epoch: rarely(2, 1),
    time: rarely(100, 0),
    cutOff: rarely(NO),
    phase: fc.constantFrom("keeping", "reloading", undefined),
  })
  .map(({ kind, epoch, time, cutOff, phase }) => ({
    lease: { kind, epoch, holder: "agent", tokenDigest: "", expiresAt: 100 },
    time,
    cutOff,
    handoff: kind === "vacant" ? phase : undefined,
  }));
const policyOf = (effects) =>
  effects && parsePolicy({ format: POLICY_FORMAT, baseline: { allow: [SITE], effects } });
const snapshots = fc
  .record({
    arrival: moments,
    present: moments,
    own: modes,
    policy: fc.option(modes, { nil: undefined }),
    keptScripts: rarely(true, false),
    overRate: rarely(NO),
    account: fc.constantFrom("passed", "passed", "unchecked", NO),
  })
  .map((one) => ({ ...one, terms: termsOf(one.own), authority: authorityOf(policyOf(one.policy), {}, 0) }));

const changes = fc.constantFrom(
  parsed("POST /save", "a=1"),
  parsed("POST /save", "_method=GET"),
  parsed("DELETE /items/1"),
  parsed("GET /trash?_wpnonce=1"),
  parsed("GET /logout"),
  parsed("GET /items/1?_method=DELETE"),
  parsed("GET wss://shop.example/live"),
);
const stands = ({ lease, time, cutOff }) => lease.kind === "held" && time < lease.expiresAt && !cutOff;

/** Also demands that some case of each kind was drawn, so that no property holds for want of one. */
function always(requests, kinds, holds) {
  const seen = new Set();
  const property = fc.property(snapshots, requests, (snapshot, request) => {
    const admission = decideAdmission(snapshot, request);
    seen.add(admission.kind);
    holds(admission, snapshot);
  });
  fc.assert(property, { seed: 14, numRuns: 3000 });
  expect([...seen]).toEqual(expect.arrayContaining(kinds));
}

test("a change passes only as an effect, under the lease that it came in, with every layer and the account agreed", () => {
  always(changes, ["pass", "refuse", "check-account", "wait-for-handoff"], (admission, snapshot) => {
    const { arrival, present, own, policy, overRate, account, keptScripts } = snapshot;
    const cameInTime = stands(arrival) || (arrival.handoff === "reloading" && !arrival.cutOff);
    const leased = cameInTime && stands(present) && present.lease.epoch === arrival.lease.epoch;
    const allowed = own !== "none" && policy !== "none" && !overRate && account === "passed";
    expect(admission.kind === "pass").toBe(leased && allowed);
    if (admission.kind !== "pass") return;
    expect(admission).toMatchObject({ decision: { kind: "effect" }, epoch: arrival.lease.epoch });
    expect(admission.held).toBe(own === "approve" || policy === "approve" || keptScripts);
  });
});

test("a refused change is always recorded", () => {
  always(changes, ["refuse"], (admission) =>
    expect(admission.kind !== "refuse" || admission.effect).toBeTruthy(),
  );
});

test("a read is never held, checked or recorded, and never passes into another epoch", () => {
  always(
    fc.constant(parsed("GET /page?q=delete")),
    ["pass", "refuse", "wait-for-handoff"],
    (admission, snapshot) => {
      const { arrival, present, overRate } = snapshot;
      const sameEpoch = present.lease.epoch === arrival.lease.epoch;
      expect([admission.kind === "check-account", admission.held, admission.effect].some(Boolean)).toBe(
        false,
      );
      if (admission.kind === "pass")
        expect(sameEpoch && !present.cutOff && (stands(present) || present.handoff === "reloading")).toBe(
          true,
        );
      if (stands(arrival) && stands(present) && sameEpoch && !overRate) expect(admission.kind).toBe("pass");
    },
  );
});

test("nothing for another origin passes or waits", () => {
  const elsewhere = fc.constantFrom(
    parsed("GET https://other.example/"),
    parsed("POST https://shop.example:8443/", "a=1"),
  );
  always(elsewhere, ["refuse"], (admission) => expect(admission.refusal?.code).toBe("ORIGIN_DENIED"));
});

const moment = (handoff?, epoch = 1, cutOff?) => ({
  lease: { kind: handoff ? "vacant" : "held", epoch, holder: "agent", tokenDigest: "", expiresAt: 100 },
  time: 0,
  handoff,
  cutOff,
});
const admit = (request, changes) =>
  decideAdmission(
    {
      arrival: moment(),
      present: moment(),
      terms: termsOf("allow"),
      authority: authorityOf(undefined, {}, 0),
      account: "passed",
      keptScripts: false,
      ...changes,
    },
    request,
  );

test.each([
  [moment(), moment(), "pass pass pass"],
  [moment("keeping"), moment("keeping"), "wait-for-handoff STALE_EPOCH STALE_EPOCH"],
  [moment("keeping"), moment(), "pass STALE_EPOCH STALE_EPOCH"],
  [moment("keeping"), moment("keeping", 2), "STALE_EPOCH STALE_EPOCH STALE_EPOCH"],
  [moment("reloading"), moment("reloading"), "pass wait-for-handoff STALE_EPOCH"],
  [moment("reloading"), moment(), "pass pass pass"],
  [moment("reloading"), moment("keeping"), "STALE_EPOCH wait-for-handoff STALE_EPOCH"],
  [moment("reloading"), moment("reloading", 2), "STALE_EPOCH STALE_EPOCH STALE_EPOCH"],
  [moment("reloading"), moment("reloading", 1, NO), "UNAVAILABLE wait-for-handoff STALE_EPOCH"],
  [moment(undefined, 1, NO), moment(), "UNAVAILABLE UNAVAILABLE UNAVAILABLE"],
])("around a handoff, a read, a change and a form's navigation get: %#", (arrival, present, expected) => {
  const requests = [
    parsed("GET /"),
    parsed("POST /save"),
    { ...parsed("POST /save"), purpose: "navigation" },
  ];
  const admissions = requests.map((request) => admit(request, { arrival, present }));
  expect(admissions.map(({ kind, refusal }) => refusal?.code ?? kind).join(" ")).toBe(expected);
});

test("a refused change is recorded under the name that its rule gives it, and a refused read is not recorded", () => {
  const terms = termsOf("none", [
    { url: "/pay", effect: "change", name: "Pay" },
    { url: "/admin", effect: "deny" },
  ]);
  const lines = ["POST /pay", "POST https://other.example/pay", "POST /admin", "GET https://other.example/"];
  expect(lines.map((line) => admit(parsed(line), { terms }).effect)).toEqual([
    { name: "Pay" },
    { name: "Pay" },
    {},
    undefined,
  ]);
});

test("a change waits for its account to be checked, and a refusal by the rules or the rate says so", () => {
  const changes = [{ account: "unchecked" }, { terms: termsOf("none") }, { overRate: NO }];
  expect(changes.map((one) => admit(parsed("POST /save"), one).kind)).toEqual([
    "check-account",
    "refuse",
    "refuse",
  ]);
});
