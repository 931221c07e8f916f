import { expect, test } from "vitest";
import { checkHistory } from "./check.ts";

const op = (kind, invokedAt, endedAt, rest) => ({
  kind,
  lane: "a",
  invokedAt,
  endedAt,
  result: "ok",
  ...rest,
});
const grant = (granted, from, to) => op("grant", from, to, { granted, holder: `h${granted}` });
const send = (from, to, result) => op("send", from, to, { epoch: 17, request: "save", result });
const ledger = (...states) => states.map((state, n) => ({ id: `e${n}`, request: "save", state }));
const arrived = (...times) => times.map((at) => ({ request: "save", at }));
const check = (operations, effects = [], arrivals = []) =>
  checkHistory({ version: 1, operations, effects, arrivals });
const broken = (...history) =>
  Object.entries(check(...history)).flatMap(([name, { witness }]) => (witness ? [name] : []));

test("an empty history establishes nothing", () => {
  expect(new Set(Object.values(check([])).map(({ result }) => result))).toEqual(new Set(["not-exercised"]));
});

test("work admitted before a handoff may arrive after it, and overlapping calls may go in either order", () => {
  expect(
    broken([send(1, 9, "ok"), grant(18, 2, 4), grant(17, 0, 5)], ledger("answered"), arrived(8)),
  ).toEqual([]);
  expect(broken([grant(18, 2, 4), op("command", 3, 9, { epoch: 17 })])).toEqual([]);
  expect(broken([{ ...grant(18, 2, 4), result: "unknown" }, op("command", 5, 6, { epoch: 17 })])).toEqual([]);
});

test("a stale request is caught by its arrival, whatever its client was told", () => {
  expect(
    check([grant(18, 2, 4), send(5, 6, "fail")], ledger("unknown"), arrived(7))["no-stale-admission"],
  ).toEqual({
    result: "broken",
    witness: {
      sentence:
        "Request save from epoch 17 of lane a was made after epoch 18 began, and reached the receiver.",
      records: ["/operations/0", "/operations/1", "/arrivals/0"],
    },
  });
});

test("a repeat is allowed only after a clear answer or a reconciliation", () => {
  const rest = [ledger("answered", "answered"), arrived(2, 6)];
  const reconciled = op("reconcile", 4, 4, { request: "save" });
  expect(broken([send(1, 3, "ok"), send(5, 7, "ok")], ...rest)).toEqual([]);
  expect(broken([send(1, 3, "unknown"), reconciled, send(5, 7, "ok")], ...rest)).toEqual([]);
  expect(broken([send(1, 3, "unknown"), send(5, 7, "ok")], ...rest)).toEqual(["at-most-once"]);
  expect(broken([send(1, 8, "ok"), send(5, 7, "ok")], ...rest)).toEqual(["at-most-once"]);
});

test("each fault breaks its own guarantee and no other", () => {
  expect(broken([grant(17, 0, 3), grant(17, 1, 2)])).toEqual(["one-holder"]);
  expect(broken([grant(18, 0, 1), grant(17, 2, 3)])).toEqual(["epoch-order"]);
  expect(broken([op("release", 0, 1, { epoch: 17 }), op("renew", 2, 3, { epoch: 17 })])).toEqual([
    "no-stale-admission",
  ]);
  expect(broken([], ledger("held"), arrived(1))).toEqual(["refused-never-arrives"]);
  expect(broken([], [], arrived(1))).toEqual(["arrivals-in-ledger"]);
});

test("a malformed history gets no verdict", () => {
  expect(() => checkHistory({})).toThrow('"version" is missing');
  expect(() => check([grant(1, 5, 4)])).toThrow("/operations/0 needs an");
  expect(() => check([op("command", 1, 2)])).toThrow('needs "epoch"');
});
