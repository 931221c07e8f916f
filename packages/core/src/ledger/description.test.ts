import { expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { parseMessage } from "../request/parse.ts";
import { parsed, SITE, termsOf } from "../request/request.harness.ts";
import { describeEffect, describeRequest } from "./description.ts";

const KEY = { readable: true, digest: (bytes) => Buffer.from(bytes).toString(), seal: JSON.stringify };
const CLICK = { by: "input", text: "clicked", gesture: "g", routine: false };
const LOADING = { by: "page", text: "loaded", since: "nothing", periodic: false };
const described = (request, { effects = "allow", rule, cause = CLICK } = {}) =>
  describeEffect(request, cause, decideEgress(termsOf(effects, rule ? [rule] : []), request), KEY, 0);

test("a refused request is described by its names, and by no value of a password input", () => {
  const request = parsed("POST /r/1", "_method=PUT&user_id=4815");
  const fieldsBy = (cause) => describeRequest(request, cause, "Edit").fields;
  expect(describeRequest(request, LOADING, "Edit")).toEqual({
    method: "PUT",
    sentAs: "POST",
    action: `PUT ${SITE}/r/:id`,
    name: "Edit",
    cause: "loaded",
    fields: [{ name: "_method" }, { name: "user_id", value: "4815" }],
  });
  expect(fieldsBy(CLICK)).toEqual(fieldsBy(LOADING));
  expect(fieldsBy({ ...CLICK, form: { passwords: ["user_id"] } })).toEqual([
    { name: "_method" },
    { name: "user_id" },
  ]);
});

test("a person's cause keeps no words of their page, and an agent's does", () => {
  const causeOf = (text, person) => described(parsed("POST /r"), { cause: { ...CLICK, text, person } }).cause;
  for (const what of ['"Go on as Ada" on "Code 4815"', 'something on "Inbox"', '"Next"', "something"])
    expect(causeOf(`a person clicked ${what}`, true)).toBe("a person clicked something");
  expect(causeOf("a person chose a file", true)).toBe("a person chose a file");
  expect(causeOf('clicked "Save" on "Post"', false)).toBe('clicked "Save" on "Post"');
});

test("values are only sealed, and a request with no fields has nothing to seal", () => {
  expect(described(parsed("POST /r", "note=hello"))).toMatchObject({
    fields: [{ name: "note" }],
    sealed: '[{"name":"note","value":"hello"}]',
  });
  expect(described(parsed("POST /r"), { cause: LOADING })).toMatchObject({
    fields: undefined,
    sealed: undefined,
    sentAs: undefined,
    gesture: undefined,
  });
});

test("a GraphQL query is not taken for a mutation", () => {
  const operationsOf = (query) => described(parsed("POST /graphql", { query })).operations;
  expect(["query like { like }", "mutation like { like }"].map(operationsOf)).toEqual([["query"], ["like"]]);
});

test("a readable digest leaves out a password, and a credential whose name only has key or code in it", () => {
  const digestOf = (body) => described(parsed("POST /r", body)).digest;
  for (const name of ["password", "api_key", "code_verifier"])
    expect(digestOf(`${name}=1234`)).toBe(digestOf(`${name}=`));
  expect(digestOf("password=1234")).toBe(
    describeEffect(parsed("POST /r", "password="), CLICK, {}, { ...KEY, readable: false }, 0).digest,
  );
});

test("a rule decides what blocks, whatever the cause", () => {
  const repeatable = (rule, cause) =>
    described(parsed("POST /r"), { rule: { url: "/r", ...rule }, cause }).repeatable;
  expect(repeatable({ effect: "change", repeatable: true }, CLICK)).toBe(true);
  expect(repeatable({ effect: "change" }, LOADING)).toBeUndefined();
});

test("opening a WebSocket blocks nothing, and its approver is told what goes with it", () => {
  const socket = parsed("GET wss://shop.example/live");
  const rule = { url: "/live", message: { type: "pay" }, effect: "approve" };
  expect(described(socket)).toMatchObject({ repeatable: true, warning: undefined });
  expect(described(socket, { effects: "approve" }).warning).toContain("None of them is shown");
  expect(described(socket, { effects: "approve", rule }).warning).toContain('a "message" rule matches');
  const message = parseMessage(socket, { data: Buffer.from('{"type":"pay"}'), binary: false });
  for (const request of [message, parsed("POST /pay")])
    expect(described(request, { effects: "approve", rule })).toMatchObject({
      repeatable: undefined,
      warning: undefined,
    });
});

test.each([
  ["{who}", "who=Ann", true],
  ["{who}", "n=1", false],
  ["Saved", "who=Ann", false],
  ["/{model}/", "who=Ann", false],
  ["{model} of {who}", "who=Ann", true],
  [undefined, "who=Ann", false],
])("a look-up that finds %j tells the repeats of %j: %s", (find, body, tells) => {
  const rule = { url: "/:model", effect: "change", lookUp: { url: "/list", find } };
  expect(described(parsed("POST /r", body), { rule }).findDigest !== undefined).toBe(tells);
});
