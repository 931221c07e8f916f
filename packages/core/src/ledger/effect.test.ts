import { expect, test } from "vitest";
import { forStoring, hasLapsed, isOpen, showEffect, withoutValues } from "./effect.ts";
import { answer, LOST, row, SITE } from "./ledger.harness.ts";
import { canBeReconciled, ended } from "./transitions.ts";

test("what is shown of an effect is its public fields that have a value", () => {
  const url = `${SITE}/r?id=`;
  const { version: _version, owner: _owner, digest: _digest, ...shown } = row({ url });
  expect(showEffect(row({ url, reason: undefined }))).toStrictEqual(shown);
});

test("a row with no action is shown without the values in its URL", () => {
  const urlOf = (url) => showEffect(row({ action: undefined, url })).url;
  expect([`${SITE}/r?id=7`, "(none)"].map(urlOf)).toEqual([`${SITE}/r?id=`, "(none)"]);
});

test("digests and sealed values are stored only until the effect settles", () => {
  const secrets = { digest: "d", looseDigest: "l", keyDigest: "k", findDigest: "f", sealed: "s" };
  expect(forStoring(row(secrets))).toEqual(row(secrets));
  expect(forStoring(row({ ...secrets, state: "answered" }))).toEqual(
    row({ state: "answered", digest: undefined }),
  );
});

test.each([
  [{ state: "held" }, true, false],
  [{ state: "in-flight" }, true, false],
  [{ state: "unknown" }, true, true],
  [{ state: "unknown", repeatable: true }, false, false],
  [{ state: "answered", hearing: "page" }, true, false],
  [{ state: "answered", hearing: "agent" }, true, false],
  [{ state: "answered", hearing: "call" }, true, true],
  [{ state: "answered", slowUntil: 9 }, true, true],
  [{ state: "answered", lapsesAt: 9 }, false, false],
  [{ state: "applied", lapsesAt: 9 }, true, true],
  [{ state: "applied", slowUntil: 9 }, false, false],
])("%j can block others: %s, and can be reconciled: %s", (effect, open, reconcilable) => {
  expect([isOpen(effect), canBeReconciled(effect)]).toEqual([open, reconcilable]);
});

test("only a doubt lapses, and never a request that is held or on its way", () => {
  expect(["unknown", "held", "in-flight"].map((state) => hasLapsed({ state, lapsesAt: 5 }, 5))).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ["in-flight", { kind: "not-sent", reason: "Refused." }, { state: "not-sent", reason: "Refused." }],
  [
    "in-flight",
    answer(502),
    { state: "unknown", status: 502, reason: "A 502 does not say whether it was applied." },
  ],
  ["in-flight", answer(200), { state: "answered", status: 200, hearing: "page" }],
  ["in-flight", answer(200, false), { state: "answered", status: 200, unheard: true }],
  ["unknown", answer(200), { state: "answered", status: 200, unheard: true }],
  ["applied", LOST, { state: "applied" }],
])("an effect that is %s and ends with %j becomes %j", (state, ending, after) => {
  expect(ended({ state }, ending)).toEqual(after);
});

test("a reconciled effect keeps its status when its connection is lost", () => {
  expect(ended({ state: "applied", status: 200 }, LOST).status).toBe(200);
});

test.each([
  ["/r?id=7&user[name]=Ann&id=8#top", "/r?id=&user[name]="],
  ["/r?q==a", "/r?q="],
  ["/r?secret&c2VjcmV0=&c2Vjcg==&a%20b=1", "/r"],
  ["/r?Zk3pQ8vN2xLm5TaB9fQ2xL7pZm4K=1", "/r"],
  ["/r;session=abc/1;v=2", "/r/1"],
  ["/r;v%2Fadmin", "/r;%2Fadmin"],
  ["/r;v%25252Fadmin", "/r;%25252Fadmin"],
])("%s is stored as %s", (target, stored) => {
  expect(withoutValues(new URL(`https://ann:pw@shop.example${target}`))).toBe(SITE + stored);
});
