import {
  authorityOf,
  barred,
  composeLaneRecord,
  LaneproofError,
  parseDeclaration,
  parseRequest,
} from "@laneproof/core";
import { expect, test } from "vitest";
import { LaneGrants } from "./grants.ts";

function lane(declared = {}) {
  const events = [];
  const parts = {
    terms: parseDeclaration({ name: "a", owner: "a", allow: ["https://shop.example"], ...declared }),
    policy: { authority: () => authorityOf(undefined, {}, 0) },
    history: { facts: { lane: { id: "lane" } }, events, add: (_epoch, event) => events.push(event) },
    lease: { state: { kind: "held", epoch: 1 } },
    takeover: { current: undefined },
    binding: undefined,
    kept: { mayActForAnother: () => false },
  };
  const grants = new LaneGrants(parts);
  const refuse = (url, { method = "GET", purpose = "resource", code = "ORIGIN_DENIED" } = {}) =>
    grants.refused(parseRequest({ method, url: new URL(url), purpose }), new LaneproofError(code, ""));
  const ask = (url, how?) => grants.ask(refuse(url, how), "Why.");
  return { ...parts, grants, events, refuse, ask };
}
const site = (name) => `https://${name}.example/`;

test("one change has one id and one request, however often it is refused or asked for", () => {
  const { grants, refuse, ask, events } = lane();
  const first = ask(site("a"));
  for (let count = 0; count < 300; count++) refuse(site(`n${count}`));
  expect(refuse(`${site("a")}more`)).toBe(first.refusal);
  expect(grants.ask(first.refusal, "Again!")).toEqual(first);
  expect(events).toHaveLength(1);
  expect(() => grants.ask("refusal-2", "Old.")).toThrow("no recent refusal");
});

test("a refusal for another cause, or of a person, has no id", () => {
  const { refuse, takeover } = lane();
  expect(refuse(site("a"), { code: "SCOPE_DENIED" })).toBeUndefined();
  takeover.current = {};
  expect(refuse(site("a"))).toBeUndefined();
});

test("a request warns of a login that a person may have left in the lane", () => {
  const { ask, policy } = lane();
  expect(ask(site("a")).warning).toBeUndefined();
  policy.personSignedIn = true;
  expect(ask(site("b")).warning).toContain("login");
});

test("what was declined cannot be asked for in another form", () => {
  const { grants, refuse, ask } = lane();
  const wider = refuse(site("a"), { purpose: "navigation" });
  const declined = grants.decide({ kind: "decline", id: ask(site("a")).id }, "pat");
  expect(grants.ask(declined.refusal, "Please.")).toEqual(declined);
  expect(() => grants.ask(wider, "Please.")).toThrow("already declined");
  expect(refuse(site("a"), { method: "POST" })).toBeUndefined();
  expect(() => grants.decide({ kind: "grant", id: declined.id }, "pat")).toThrow("it is declined");

  const post = { method: "POST" };
  grants.decide({ kind: "decline", id: ask("https://shop.example/orders/1", post).id }, "pat");
  expect(refuse("https://shop.example/Orders/2?x=1", post)).toBeUndefined();
  expect(refuse("https://shop.example/notes", post)).toBeDefined();
});

test("requests are bounded: at once, declined, and in all", () => {
  const { grants, refuse, ask } = lane();
  const waiting = Array.from({ length: 10 }, (_, at) => ask(site(`n${at}`)));
  const more = refuse(site("more"));
  expect(() => grants.ask(more, "Why.")).toThrow("At most 10");
  for (const { id } of waiting.slice(0, 5)) grants.decide({ kind: "decline", id }, "pat");
  expect(() => grants.ask(more, "Why.")).toThrow("declined 5");

  const busy = lane();
  for (let at = 0; at < 100; at++)
    busy.grants.decide({ kind: "grant", id: busy.ask(site(`n${at}`)).id }, "pat");
  expect(() => busy.ask(site("more"))).toThrow("at most 100");
});

test("policy is asked at the request and at the grant", () => {
  const { grants, refuse, ask, policy, terms } = lane();
  const [asked, refusal] = [ask(site("a")), refuse(site("b"))];
  policy.authority = () => barred("Barred.");
  expect(() => grants.ask(refusal, "Why.")).toThrow("Barred.");
  expect(() => grants.decide({ kind: "grant", id: asked.id }, "pat")).toThrow("cannot be granted. Barred.");
  expect(grants.terms).toBe(terms);
});

test("a takeover keeps grants and requests, and another agent gets neither", async () => {
  const { grants, ask, takeover, terms } = lane();
  grants.decide({ kind: "grant", id: ask(site("a")).id }, "pat");
  ask(site("b"));
  const handOn = async (to, person?) => {
    grants.handedOn(to);
    takeover.current = person;
    await Promise.resolve();
    return grants.all.map(({ state }) => state);
  };
  expect(await handOn("person", {})).toEqual(["granted", "waiting"]);
  expect(await handOn("a")).toEqual(["granted", "waiting"]);
  expect(await handOn("b")).toEqual(["revoked", "withdrawn"]);
  expect(grants.terms).toBe(terms);
});

test("a request ends with its lane", () => {
  const { grants, ask, lease, events } = lane();
  const { id } = ask(site("a"));
  lease.state = { kind: "released", epoch: 1 };
  expect(() => grants.decide({ kind: "grant", id }, "pat")).toThrow("its lane has ended");
  const story = { facts: { declaration: {}, isolation: {} }, history: events };
  expect(composeLaneRecord(story, {}, []).grants).toMatchObject([{ id, state: "withdrawn" }]);
});

const held = (kind, path = "/orders/1") => ({
  kind,
  effect: "effect-1",
  request: parseRequest({ method: "POST", url: new URL(path, "https://shop.example"), purpose: "resource" }),
});

test("another agent keeps a denial and loses an allowed action, which its holder cannot allow", async () => {
  const { grants, lease } = lane({ effects: "approve" });
  lease.state = { ...lease.state, holder: "a" };
  expect(() => grants.decide(held("allow"), "a")).toThrow("holder cannot approve");
  grants.decide(held("allow"), "pat");
  grants.decide(held("deny", "/pay"), "pat");
  grants.handedOn("b");
  await Promise.resolve();
  expect(grants.all.map(({ state }) => state)).toEqual(["revoked", "denied"]);
  expect(grants.terms.decidedActions).toMatchObject([{ decision: "deny" }]);
});

test("a person grants what was declined or withdrawn, for which the agent cannot ask again", () => {
  const { grants, ask, refuse, events } = lane();
  const origin = "https://a.example";
  const lift = () => grants.decide({ kind: "lift", origin }, "pat");
  expect(lift).toThrow("no refusal of https://a.example");
  events.push({ kind: "refused", door: "network", subject: origin, needs: "resources" });
  const asked = ask(site("a"));
  expect(lift()).toMatchObject({ id: asked.id, state: "granted", access: "resources" });
  expect(lift).toThrow("already allows");

  const withdraw = () => grants.decide({ kind: "withdraw", id: asked.id }, "sam");
  expect(withdraw()).toMatchObject({ state: "revoked", decidedBy: "pat", withdrawnBy: "sam" });
  expect(withdraw).toThrow("is not in force");
  expect(refuse(site("a"))).toBeUndefined();
  expect(lift()).toMatchObject({ state: "granted", refusal: asked.refusal });
  expect(grants.all).toHaveLength(2);
});

test("a withdrawn origin takes with it all that was granted there, and nothing else", () => {
  const { grants, ask } = lane();
  const grant = ({ id }) => grants.decide({ kind: "grant", id }, "pat");
  const [visit, withRule] = [
    ask(site("a"), { purpose: "navigation" }),
    ask(`${site("a")}x`, { method: "POST" }),
  ];
  for (const one of [visit, withRule, ask(site("b"))]) grant(one);
  grant(ask(`${site("a")}y`, { method: "POST" }));
  grants.decide({ kind: "withdraw", id: visit.id }, "pat");
  expect(grants.all.map(({ state }) => state)).toEqual(["revoked", "revoked", "granted", "revoked"]);
  expect([grants.terms.allow.length, grants.terms.granted.rules]).toEqual([1, []]);
});

test("nothing is granted to another holder than the one that was audited", async () => {
  const { grants } = lane({ effects: "approve" });
  const considered = grants.consider(held("allow"), "pat");
  grants.handedOn("b");
  await Promise.resolve();
  expect(() => grants.decide(held("allow"), "pat", considered)).toThrow("changed meanwhile");
});
