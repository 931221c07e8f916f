import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { requireScreened } from "./collection.ts";
import { screenText, screenUrl } from "./screen.ts";

const cases = readFileSync(new URL("saved-urls.test.tsv", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split("\t"));

test.each(cases)("%s: %s", (verdict, url) => {
  expect(screenUrl(url) === undefined ? "ok" : "reject").toBe(verdict);
});

test.each([
  "Password policy - Intranet",
  "Passwords: a history",
  "Token: Overview",
  "Token::new in lexer",
  "Basic authentication explained",
  "Fix build · acme/app@9fceb02d0ae598e95dc970b74767f19372d61af8",
  "Order 7c9e6679-7425-40de-944b-e07fc1f90ae7",
  "WebGL2RenderingContext: getActiveUniformBlockName() method",
  "Café 日本語 100% off",
])("the title %j may be kept", (title) => {
  expect(screenText(title)).toBeUndefined();
});

test.each([
  "password=hunter",
  "Password: hunter2",
  "password: hunter",
  "481516 is your verification code",
  "Authorization: Basic a2ltOnB3",
  "sessionid=x",
  `sk-${"abcdefghij".repeat(3)}`,
  "Your verification code is 481516",
  "api key = x",
  "Bearer 0a1b2c3d4e5f6071",
  "Zk3pQ8vN2xLm5TaB",
  "ｐａｓｓ\u200Bｗｏｒｄ=x",
  `ghp_${"a1".repeat(18)}`,
  "app.example/?access_token=x",
  "postgres://kim:pw@db.example",
])("the title %j is credential-shaped", (title) => {
  expect(screenText(title)).toBe("credential-shaped");
});

test("a refusal names the place and the kind, and not the value", () => {
  const tabs = [
    { url: "https://a.example/", title: "" },
    { url: "https://a.example/?token=hunter2", title: "" },
  ];
  expect(() => requireScreened({ name: "n", tabs, activeIndex: 0 })).toThrow(
    /^The URL of tab 2 (?!.*hunter2).*\(authentication-parameter\)/,
  );
});
