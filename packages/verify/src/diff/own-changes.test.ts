import { expect, test } from "vitest";
import { isNoWeaker } from "./own-changes.ts";

const entries = { site: "shop", method: "POST", path: "/pay" };
const check = (more) => ({ id: "a", entries, ran: { site: "shop" }, ...more });
const expectation = (more) => ({ id: "a", url: "https://shop.example/", expect: "never", ...more });

test.each([
  [check({ count: 1 }), check({ atMost: 1 })],
  [check({ atMost: 1 }), check({ atMost: 2 })],
  [check({ count: 0, entries: { site: "shop" } }), check({ count: 0 })],
  [check({ atLeast: 1 }), check({ atLeast: 1, entries: { site: "shop" } })],
  [check({ count: 0, ran: { site: "shop", path: "/cart" } }), check({ count: 0 })],
  [expectation(), expectation({ actor: "ada" })],
])("%j demands more than %j", (strong, weak) => {
  expect([isNoWeaker(strong, weak), isNoWeaker(weak, strong)]).toEqual([false, true]);
});

test.each([
  [check({ count: 0 }), check({ count: 1 })],
  [check({ count: 0 }), check({ count: 0, entries: { ...entries, path: "/other" } })],
  [
    check({ count: 0, entries: { ...entries, after: { mark: "a" }, before: { mark: "b" } } }),
    check({ count: 0, entries: { ...entries, before: { mark: "b" } } }),
  ],
  [expectation(), expectation({ expect: "arrives" })],
  [expectation(), check({ count: 0 })],
])("neither of %j and %j stands in for the other", (a, b) => {
  expect([isNoWeaker(a, b), isNoWeaker(b, a)]).toEqual([false, false]);
});

test("a default that is written out changes nothing", () => {
  expect(isNoWeaker(expectation(), expectation({ method: "GET" }))).toBe(true);
  expect(
    isNoWeaker(check({ count: 0 }), check({ atMost: 0, entries: { ...entries, kind: "request" } })),
  ).toBe(true);
});
