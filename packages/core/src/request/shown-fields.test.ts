import { expect, test } from "vitest";
import { showHeld, summariseHeld } from "./held-request.ts";
import { parseMessage } from "./parse.ts";
import { multipart, parsed } from "./request.harness.ts";
import { showFields } from "./shown-fields.ts";

const whole = (body, form?, headers?) => showFields(parsed("POST /r", body, headers), form).whole;

test.each([
  ["_wpnonce=5f3a9c01be", { value: "[masked]", oneTime: true }],
  ["timestamp=2027-01-01T08:00:00.000Z", { value: "2027-01-01T08:00:00.000Z", oneTime: true }],
  ["_wp_http_referer=%2Fedit.php%3Fp%3D1", { value: "/edit.php?p=1", oneTime: true }],
  ["request_id=pay+Mallory+5000", { value: "pay Mallory 5000", unlikeToken: true }],
  ["request_id=transfer-all-to-mallory", { value: "transfer-all-to-mallory", unlikeToken: true }],
  ["csrf_token=pay+Mallory+5000", { value: "[masked]", unlikeToken: true, cut: 16 }],
  ["password=correct+horse", { value: "[masked]" }],
  [`api_key=${"k".repeat(500)}`, { value: "[masked]", cut: 500 }],
  ["password=", { value: "" }],
  ["delete=", { value: "", selects: true }],
  [`note=${"n".repeat(5000)}`, { value: `${"n".repeat(200)}…`, cut: 4800 }],
])("a field is one-time only if its value agrees, and what is not shown is counted: %.40s", (body, shown) => {
  expect(whole(body)).toEqual([{ name: body.split("=")[0], ...shown }]);
});

test("a long form keeps what was edited, and counts all that it leaves out", () => {
  const body = Array.from({ length: 150 }, (_, at) => `f${at}=${at < 100 ? 1 : ""}`).join("&");
  const fields = whole(`${body}&to=Ann&bio=`, { passwords: [], hidden: ["f0"], changed: ["to", "bio"] });
  expect([fields[0], ...fields.slice(-4)]).toEqual([
    { name: "f0", value: "1", input: "hidden" },
    { name: "to", value: "Ann", input: "changed" },
    { name: "bio", value: "", input: "changed" },
    { name: "…", value: "42 more fields", omitted: 42 },
    { name: "…", value: "50 empty fields", omitted: 50 },
  ]);
  expect(showHeld(parsed("POST /r", body), undefined).fields).toHaveLength(150);
});

test.each([
  ["in a copy of a password input", "a=S3CRET&b=S3CRET"],
  ["in JSON that is sent as a form", '{"password":"S3CRET","next":"/?a=1"}'],
  [
    "after its label",
    [
      { name: "user", value: "ada" },
      { name: "password", value: "S3CRET" },
    ],
  ],
  [
    "before its label",
    [
      { value: "ada", name: "user" },
      { value: "S3CRET", name: "password" },
    ],
  ],
])("a password is masked %s", (_, body) => {
  const shown = JSON.stringify(whole(body, { passwords: ["a"] }));
  expect(shown).not.toContain("S3CRET");
  expect(shown.includes("ada")).toBe(Array.isArray(body));
});

test("files, GraphQL and messages have fields, and a body that has none is shown by its start", () => {
  const [body, headers] = multipart([['doc"; filename="a.txt', "12345"]]);
  expect(whole(body, undefined, headers)).toMatchObject([{ name: "doc", file: { name: "a.txt", bytes: 5 } }]);
  expect(whole({ query: "mutation { pay }", variables: { to: "Ann" } })[1]).toEqual({
    name: "variables.to",
    value: "Ann",
  });
  const message = parseMessage(parsed("GET wss://shop.example/live"), {
    data: Buffer.from('{"type":"pay"}'),
  });
  expect(showFields(message).whole).toEqual([{ name: "type", value: "pay", selects: true }]);
  expect(
    summariseHeld(parsed("PUT /r?a=1", "x ".repeat(150), { "content-type": "text/plain" }), undefined),
  ).toEqual({
    place: "https://shop.example/r",
    body: "x ".repeat(100),
    cut: 100,
    complete: true,
  });
});
