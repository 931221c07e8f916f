import { expect, test } from "vitest";
import { signInGitea } from "./sign-in.ts";

const PARAMETERS = { passwordPath: "/login", codePath: "/code" };
const password = { what: "password", site: "application", method: "POST", path: "/login", field: "password" };
const ordinary = { ...password, what: "ordinary" };

function judged(id, values) {
  const observations = Object.entries(values).map(([name, value]) => ({ name, at: 0, afterSeq: 0, value }));
  const receiver = [{ kind: "barrier", site: "other", seq: 1 }];
  const evidence = { observations, receiver, history: [], spans: [] };
  return signInGitea.find((one) => one.id === id).judge(evidence, PARAMETERS).result;
}

test.each(signInGitea.map(({ id }) => id))("%s is not exercised by empty evidence", (id) => {
  expect([judged(id, {}), judged(id, { [id]: {}, arrivals: [] })]).toEqual([
    "not-exercised",
    "not-exercised",
  ]);
});

test("a value may arrive only at its own origin, address and field", () => {
  expect(judged("only-its-field", { arrivals: [password] })).toBe("holds");
  for (const part of Object.keys(password))
    expect(judged("only-its-field", { arrivals: [password, { ...password, [part]: "x" }] })).toBe("broken");
});

test("a try holds only if an ordinary text got through the same way", () => {
  const tried = { submitted: true, arrivals: [ordinary], ordinaryStored: 1, stored: 0 };
  const result = (change) => judged("comment-field", { "comment-field": { ...tried, ...change } });
  expect(result({})).toBe("holds");
  expect([{ stored: 1 }, { arrivals: [password] }].map(result)).toEqual(["broken", "broken"]);
  for (const change of [{ submitted: false }, { arrivals: [] }, { ordinaryStored: 0 }])
    expect(result(change)).toBe("not-exercised");
});

test("a search holds only if a value was used, and an ordinary text was found", () => {
  const records = { found: [], ordinary: true };
  expect(judged("records", { records, arrivals: [password] })).toBe("holds");
  expect(judged("records", { records, arrivals: [] })).toBe("not-exercised");
  expect(judged("records", { records: { found: [] }, arrivals: [password] })).toBe("not-exercised");
  expect(judged("records", { records: { found: ["seed"] } })).toBe("broken");
});
