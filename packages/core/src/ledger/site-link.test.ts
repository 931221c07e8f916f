import { expect, test } from "vitest";
import { parsed, SITE } from "../request/request.harness.ts";
import { siteLinkOf } from "./site-link.ts";

const from = (line, page) => parsed(line, undefined, { referer: new URL(page, SITE).href });

test.each([
  ["POST /pay", "/checkout?step=2", true],
  ["POST /pay", "/pay", true],
  ["POST /post.php", "/edit.php?post=7&action=edit", true],
  ["POST /post.php", "/post.php?post=7&action=edit", true],
  ["POST /pay?amount=5", "/pay?amount=5", false],
  ["POST /pay?amount=5", "/pay?amount=5&x=1", false],
  ["GET /vote", "/vote", false],
  ["POST /pay", "/post.php?action=trash&post=7", false],
  ["POST /pay", "/posts/7/delete", false],
  ["POST /pay", "/posts/7?_method=DELETE", false],
  ["POST /pay", "/list?_wpnonce=5f3a9c01be", false],
  ["POST /pay", "/list?access_token=abc", false],
  ["POST /pay", "/reset/T0aB3xK9mQ2zL7pW", false],
  ["POST /pay", "/logout", false],
  ["POST /pay", "javascript:alert(1)", false],
])("after %s, the page %s may be opened: %s", (line, page, opened) => {
  expect(siteLinkOf(from(line, page), undefined, () => true)).toEqual(
    opened ? { url: SITE + page, shows: "page" } : { url: `${SITE}/`, shows: "origin" },
  );
});

test("a look-up's page comes first if a browser can ask for it, and nothing is opened that the lane calls an effect", () => {
  const lookUp = { url: new URL("/orders?q=Ann", SITE), find: "Ann", headers: [] };
  const request = from("POST /pay", "/cart");
  expect(siteLinkOf(request, lookUp, () => true)).toEqual({
    url: lookUp.url.href,
    shows: "look-up",
    find: "Ann",
  });
  expect(siteLinkOf(request, { ...lookUp, headers: ["x-wp-nonce"] }, () => true).shows).toBe("page");
  expect(siteLinkOf(request, lookUp, ({ pathname }) => pathname === "/").shows).toBe("origin");
  expect(siteLinkOf(request, lookUp, () => false)).toBeUndefined();
});
