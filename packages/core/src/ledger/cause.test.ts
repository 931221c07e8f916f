import { expect, test } from "vitest";
import { parsed } from "../request/request.harness.ts";
import { blockingOf, looksLikeChange } from "./cause.ts";

const CLICK = { by: "input", routine: false };
const blocking = (line, body?, purpose = "resource", cause = CLICK) =>
  blockingOf({ ...parsed(line, body), purpose }, cause);

test.each([
  ["GET /?s=chair&_wpnonce=1"],
  ["GET /search"],
  ["POST /search", "title=&subtitle=a&titles=b"],
  ["POST /search", "csrf=1"],
  ["POST /search", "q=chair", "navigation"],
  ["POST /ajax", "action=get_order"],
  ["POST /status", "job=1"],
  ["GET /account?logout=1"],
  ["POST /sign-in"],
  ["POST /login", "action=renew"],
  ["POST /login", "action=newsletter"],
  ["POST /session", "user=a&password=b"],
  ["POST /session", "path=a.ipynb&kernel=python"],
])("a doubt about a click's read or sign-in blocks nothing: %j %j", (...request) => {
  expect(blocking(...request)).toBe("never");
});

test.each([
  ["PUT /search"],
  ["POST /search", { query: "mutation Like { like }" }],
  ["POST /search", "action=delete"],
  ["POST /search", "q=chair&post_title=a"],
  ["POST /search", "csrf=1", "navigation"],
  ["POST /status", "job=1&state=done"],
  ["POST /mystatus"],
  ["POST /polling"],
  ["POST /blogin"],
  ["POST /login-history"],
  ["POST /login", "action=signup"],
  ["POST /login", "action=user"],
  ["POST /oauth", "password=b"],
  ["POST /author", "password=b"],
  ["POST /session", "password=a&new_password=b"],
  ["POST /files", "path=a"],
  ["POST /jam-sessions", "path=a"],
  ["POST /sessions-2030", "path=a"],
  ["POST /book/sessions", "path=a"],
  ["POST /", "action=session&path=a"],
])("a doubt about what only resembles one blocks until it is settled: %j %j", (...request) => {
  expect(blocking(...request)).toBe("until-settled");
});

test("only the first 100 fields can speak against a reading name", () => {
  const titleAfter = (count) => blocking("POST /search", `${"q=a&".repeat(count)}title=a`);
  expect([99, 100].map(titleAfter)).toEqual(["until-settled", "never"]);
});

test.each([
  [["p"], 2, "u=a&p=b", "never"],
  [["p"], 2, "u=a", "until-settled"],
  [["p"], 3, "u=a&p=b", "until-settled"],
  [["p", "again"], 2, "p=b", "until-settled"],
])(
  "a sign-in form has two fields, and sends its one password: %j of %i, %s",
  (passwords, typable, body, expected) => {
    expect(blocking("POST /", body, "resource", { ...CLICK, form: { passwords, typable } })).toBe(expected);
  },
);

test.each([
  ["nothing", "never"],
  ["input", "briefly"],
  ["script", "until-settled"],
])("a doubt about what a page sends by itself after %s blocks %s", (since, expected) => {
  expect(blocking("POST /items", "", "resource", { by: "page", since, periodic: false })).toBe(expected);
});

test.each([
  ["navigation", undefined, true],
  ["frame", undefined, true],
  ["resource", "action=refund", true],
  ["resource", "action=deleteUser", true],
  ["resource", { query: "mutation refund { refund }" }, true],
  ["resource", { query: "query order { order }" }, false],
  ["resource", "action=like", false],
])("a %s with %j looks like a change: %s", (purpose, body, expected) => {
  expect(looksLikeChange({ ...parsed("POST /api", body), purpose })).toBe(expected);
});

test.each(["POST /list", "POST /login"])(
  "a verb in camel case makes %s a change, as one in snake case does",
  (line) => {
    const [plain, snake, camel] = ["", "action=delete_user", "action=deleteUser"].map((body) =>
      blocking(line, body),
    );
    expect(camel).toBe(snake);
    expect(camel).not.toBe(plain);
  },
);
