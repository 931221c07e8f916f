import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRequest } from "../request/parse.ts";
import { filledBody } from "./placed-fields.ts";
import { parseSecret } from "./secret.ts";
import { decideSecretUse } from "./sign-in.ts";
import { seemsFailed } from "./tries.ts";

const SHOP = "https://shop.example";
const P = "lp-secret-shop";
const FORM = "application/x-www-form-urlencoded";
const code = parseSecret({ name: "code", url: SHOP, kind: "totp" });
const C = code.placeholder;

function judge(
  path,
  body,
  { type = FORM, method = "POST", headers = {}, written = {}, person = false } = {},
) {
  const isJson = typeof body !== "string";
  const bytes = Buffer.from(isJson ? JSON.stringify(body) : body);
  const sent = { ...headers, "content-type": isJson ? "application/json" : type };
  const request = parseRequest(
    { method, url: new URL(path, SHOP), purpose: "resource", headers: sent },
    bytes,
  );
  const secret = parseSecret({ name: "shop", url: SHOP, user: "ada", ...written });
  const use = decideSecretUse([secret, code], request, person);
  return {
    said: use.refusal?.message ?? use.kind,
    fill: (value) =>
      filledBody(
        bytes,
        use.places.map(({ field }) => ({ field, value })),
      ).toString(),
  };
}

const graphql = (query, variables) => ({ query, variables });
const parts = (...all) =>
  `${all.map(([head, value]) => `--B\r\nContent-Disposition: form-data; ${head}\r\n\r\n${value}\r\n`).join("")}--B--\r\n`;
const MULTIPART = { type: "multipart/form-data; boundary=B" };

test.each([
  ["/wp-login.php", `log=ada&pwd=${P}&wp-submit=Log+In&redirect_to=%2Fwp-admin%2F&testcookie=1`],
  ["/admin/login/?next=/admin/", `csrfmiddlewaretoken=x&username=Ada&password=${P}&next=%2Fadmin%2F`],
  ["/user/login", `_csrf=x&user_name=ada&password=${P}`],
  ["/user/two_factor", `_csrf=x&passcode=${C}`],
  ["/login?next=%2Flab", `_xsrf=x&password=${P}`],
  ["/auth/token", `client_id=node-red-editor&grant_type=password&scope=&username=ada&password=${P}`],
  ["/users/sign_in", `user%5Blogin%5D=ada&user%5Bpassword%5D=${P}&user[otp_attempt]=${C}`],
  ["/", `password=${P}`, { written: { exact: true } }],
  ["/j_security_check", `j_username=ada&j_password=${P}`],
  ["/user/login", `name=ada&pass=${P}&op=Log+in`],
  ["/api/v1/auth/login", { credentials: { email: "ada", password: P }, remember: true }],
  ["/api/auth/verify-otp", { code: Number(C) }],
  ["/graphql", graphql("mutation($p: String!) { tokenAuth(password: $p) { token } }", { p: P })],
  [
    "/graphql",
    graphql("mutation In($input: I!) { loginUser(input: $input) { id } }", { input: { password: P } }),
  ],
  ["/login", parts(['name="password"', P]), MULTIPART],
  ["/index.php?page=in", `password=${P}`, { written: { url: `${SHOP}/index.php?page=in&next=/a` } }],
  ["/login", `geheim=${P}&action=go`, { written: { field: "geheim", operation: "go" } }],
  ["/login", `password=${P}`, { headers: { cookie: `last=${P}`, referer: `${SHOP}/?q=${P}` } }],
])("a sign-in at %s is filled in", (path, body, options = {}) => {
  expect(judge(path, body, options).said).toBe("sign-in");
});

test.each([
  ["another origin", "https://other.example/login", `password=${P}`, /only for https:..shop/],
  ["another port", `${SHOP}:8443/login`, `password=${P}`, /only for https:..shop/],
  ["a query", `/login?password=${P}`, "", /never in an address/],
  ["a code's query", `/login?code=${C}`, "", /never in an address/],
  ["a header", "/login", "", /never in an address or a header/, { headers: { "x-key": P } }],
  ["a page's Basic", "/a", "", /a header/, { headers: { authorization: `Basic ${btoa(`ada:${P}`)}` } }],
  ["a comment", "/login", `comment=${P}`, /not in the sign-in's password field/],
  ["the user name", "/login", `username=${P}&password=x`, /not in the sign-in's password field/],
  ["a longer text", "/login", `password=${P}x`, /whole value/],
  ["a name", "/login", `${P}=1`, /whole value/],
  ["XML", "/login", `<password>${P}</password>`, /whole value/, { type: "text/xml" }],
  ["two fields", "/login", `password=${P}&note=${P}`, /one field only/],
  ["a repeated name", "/login", `password=${P}&password=`, /twice/],
  ["a repeated key", "/login", `{"password":"${P}","password":1}`, /twice/, { type: "application/json" }],
  ["a list", "/login", `password[]=${P}`, /password field/],
  ["a JSON list", "/login", { password: [P] }, /password field/],
  ["a nested name", "/login", `comment[password]=${P}`, /password field/],
  ["a nested key", "/login", { webhook: { password: P } }, /password field/],
  ["a post's password", "/wp-login.php?action=postpass", `post_password=${P}`, /not a sign-in/],
  ["a REST route", "/login?rest_route=/wp/v2/posts/1", `password=${P}`, /not a sign-in/],
  ["PHP's spelling of a route", "/login?rest[route=/wp/v2/posts/1", `password=${P}`, /not a sign-in/],
  [
    "a stored mutation",
    "/graphql",
    { id: "wipe", password: P },
    /GraphQL/,
    { written: { url: `${SHOP}/graphql` } },
  ],
  [
    "a mutation chosen in the query",
    "/graphql?doc_id=wipe",
    graphql("mutation($p: S) { login(password: $p) }", { p: P }),
    /GraphQL/,
  ],
  [
    "a part with a length",
    "/login",
    parts(['name="password"\r\nContent-Length: 3', P]),
    /form or JSON/,
    MULTIPART,
  ],
  ["a hash under another name", "/login", `pwd_md5=${"a1".repeat(16)}`, /seems to hash/],
  [
    "a routing header",
    "/login",
    `password=${P}`,
    /not a sign-in/,
    { headers: { "x-original-url": "/hooks" } },
  ],
  ["a path after a script", "/wp-admin/post.php/login", `password=${P}`, /usual sign-in path/],
  ["a kernel's session", "/api/sessions", { password: P }, /usual sign-in path/],
  ["a new user", "/admin/auth/user/add/", `password=${P}`, /usual sign-in path/],
  ["a mirror", "/ada/login/settings", `password=${P}`, /usual sign-in path/],
  ["a code's enrolment", "/user/settings/security/two_factor/enroll", `passcode=${C}`, /usual sign-in path/],
  [
    "another address",
    "/signin",
    `password=${P}`,
    /only for a POST to/,
    { written: { url: `${SHOP}/login` } },
  ],
  [
    "another page",
    "/?page=in",
    `password=${P}&page=add`,
    /only for a POST/,
    { written: { url: `${SHOP}/?page=in` } },
  ],
  ["another method", "/login", `password=${P}&_method=DELETE`, /only for a POST/],
  ["a change of password", "/login", `password=${P}&new_password=x`, /another password/],
  ["a registration", "/login", `password=${P}&register=Register`, /more than sign in/],
  ["another user", "/login", `username=eve&password=${P}&email=ada`, /only for the user "ada"/],
  ["another charset", "/login", `password=${P}`, /UTF-8/, { type: `${FORM}; charset=cp037` }],
  ["a form that is JSON too", "/login", `{"a":"&note=","password":"${P}"}`, /form or JSON/],
  [
    "an upload",
    "/login",
    parts(['name="password"', P], ['name="f"; filename="a"', "a"]),
    /no file/,
    MULTIPART,
  ],
  [
    "another mutation",
    "/graphql",
    graphql("mutation($p: S) { addUser(password: $p) }", { p: P }),
    /not a sign-in/,
  ],
  [
    "an alias",
    "/graphql",
    graphql("mutation($p: S) { login: addUser(password: $p) }", { p: P }),
    /not a sign-in/,
  ],
  [
    "two mutations",
    "/graphql",
    graphql("mutation($p: S) { login(password: $p) wipe }", { p: P }),
    /one written/,
  ],
  [
    "two uses",
    "/graphql",
    graphql("mutation($p: S) { login(password: $p) { say(a: $p) } }", { p: P }),
    /once/,
  ],
  [
    "another argument",
    "/graphql",
    graphql("mutation($password: S) { login(name: $password) }", { password: P }),
    /field/,
  ],
  ["a hash", "/login", `password=${createHash("sha256").update(P).digest("hex")}`, /seems to hash/],
  ["base64", "/login", { password: btoa(P) }, /seems to hash/],
])("a placeholder is refused, with the reason, in %s", (_what, path, body, reason, options = {}) => {
  expect(judge(path, body, options).said).toMatch(reason);
});

test("a password of the agent's own counts as a try only where the secret belongs", () => {
  expect(judge("/login", "username=ada&password=guess").said).toBe("guess");
  expect(judge("/login", "username=eve&password=hers").said).toBe("none");
  expect(judge("/hooks", "password=other").said).toBe("none");
  expect(judge("/login", "password=typed", { person: true }).said).toBe("none");
  expect(judge("https://other.example/order", `amount=${C}`).said).toBe("none");
});

test("any value arrives as it is, and no other byte changes", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", minLength: 1 }), (value) => {
      const form = judge("/login", `a=%7e+é&password=%6c${P.slice(1)}&z`).fill(value);
      expect(form).toMatch(/^a=%7e\+é&password=[^&]+&z$/);
      expect(new URLSearchParams(form).get("password")).toBe(value);
      const json = (text) => `{ "é": 1.50, "password" : ${text} }`;
      expect(judge("/login", json(`"${P}"`), { type: "application/json" }).fill(value)).toBe(
        json(JSON.stringify(value)),
      );
      const multipart = (text) => parts(['name="a"', "é"], ['name="password"', text], ['name="z"', ""]);
      expect(judge("/login", multipart(P), MULTIPART).fill(value)).toBe(multipart(value));
    }),
  );
});

test.each([
  [{ url: "http://shop.example" }, /--insecure-http/],
  [{ url: "https://*.shop.example" }, /one exact origin/],
  [{ url: "shop.example" }, /write it like/],
  [{ url: "https://ada:pw@shop.example" }, /use --user/],
  [{ name: "../a" }, /name is not valid/],
  [{ kind: "basic" }, /needs --user/],
  [{ kind: "basic", user: "ada", url: `${SHOP}/a` }, /whole origin/],
])("the secret %j is refused with its fix", (written, fix) => {
  expect(() => parseSecret({ name: "shop", url: SHOP, ...written })).toThrow(fix);
});

test.each([
  [true, { status: 401 }],
  [true, { status: 200, text: '<input type="password" name="pwd">' }],
  [true, { status: 200, text: '{"data":null,"errors":[{"message":"no"}]}' }],
  [true, { status: 302, location: "/login?again" }],
  [false, { status: 303, location: "/user/two_factor" }],
  [false, { status: 302, location: "/admin/" }],
  [false, { status: 200, text: '{"token":"a","errors":[]}' }],
])("a sign-in has failed (%s) with the answer %j", (failed, answer) => {
  expect(seemsFailed("password", new URL(`${SHOP}/login`), "pwd", { text: "", ...answer })).toBe(failed);
});
