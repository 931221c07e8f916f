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
  "Password: how to choose one",
  "7 is your lucky code",
  "See http://docs.example/d/Zk3pQ8vN2xLm5TaB and https://docs.example/d/Zk3pQ8vN2xLm5TaB",
  "Zk3pQ8vN2xLm5Ta",
  "A1B2C3D4E5F6G7H8",
  "abCDefGH1ijkKLmnOPqr",
  "abcDEF123456ghiJKL",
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
  "session_id=x",
  "apikey=x",
  "token: abc1",
  "The secret is abc1",
  "password%3Dx",
  "%252525252541",
  "Your key Zk3pQ8vN2xLm5TaB",
  "abCDefGH12ijKLmnOPqr",
  "abCDefGH12ijKLmnOPqrhttps://app.example/",
])("the title %j is credential-shaped", (title) => {
  expect(screenText(title)).toBe("credential-shaped");
});

test.each([
  ["https://app.example/a\nb", "not-a-web-url"],
  ["https://app.example/?u=https://kim@b.example", "userinfo"],
  ["https://app.example/?x=%252525252541", "credential-shaped"],
  [`https://app.example/ghp_${"a1".repeat(18)}`, "credential-shaped"],
])("%j is refused as %s", (url, reason) => {
  expect(screenUrl(url)).toBe(reason);
});

test.each([screenUrl, screenText])("8,192 characters may be kept, and no more: %#", (screen) => {
  const reasonAt = (length) => screen("https://app.example/".padEnd(length, "a"));
  expect([8192, 8193].map(reasonAt)).toEqual([undefined, "too-long"]);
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
