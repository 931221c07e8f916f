import { expect, test } from "vitest";
import { fate, parsed, termsOf } from "./request.harness.ts";

const fates = (request) => ["none", "approve", "allow"].map((effects) => fate(termsOf(effects), request));
const RANDOM = "kJ8sD2mQx91LpZ4vTn7b";

test.each([
  "/admin/post.php?post=1&action=trash&_wpnonce=a1",
  "/admin/edit.php?s=&post_status=trash&_wpnonce=a1&action=-1&delete_all=Empty",
  "/admin/edit.php?s=old&_wpnonce=a1&action=-1&delete_all=Empty",
  "/admin/users.php?s=eve&_wpnonce=a1&action=-1&new_role=administrator&go=1&users[]=2",
  "/admin/post.php?post=1&action=trash&.wpnonce=a1",
  "/admin/post.php/a.png?post=1&action=trash&%5Fwpnonce=a1",
  "/admin/post.php?action=trash&_wpnonce=a1&client_id=x&response_type=code",
  "/ajax.php?action=archive&nonce=a1",
  "/items/7/hide?csrfmiddlewaretoken=a1",
  "/items/7/hide?authenticity_token=a1",
  "/items/7/hide?_token=a1",
  "/items/7/hide?__RequestVerificationToken=a1",
  "/items/7/hide?x=1;XSRF-TOKEN=a1",
  "/items/7/hide;csrf=a1",
  "/course/mod.php?hide=7&sesskey=a1",
  "/doku.php?do=revert&sectok=a1",
  "/index.php?title=A&action=watch&token=a1",
  `/index.php?task=items.hide&${"5d".repeat(16)}=1`,
  "/plugin/disable?token=a1",
  `/items?delete=7&anything=${RANDOM}`,
  `/admin/product/delete/id/5/key/${RANDOM}`,
  "/admin/logout/",
  "/users/sign_out",
  "/Account/LogOff.aspx",
  "/%6cogout",
  "/logout/all",
  "/connect/endsession?id_token_hint=a1",
  "/login.php?action=logout",
  "/?_task=logout",
  "/index.php?route=account/logout",
  "/?logout",
  "/blog/accounts/logout/",
  "/help/logout.php",
  "/j_spring_security_logout",
  "/session/destroy",
  "/logout/google",
  "/?controller=auth&method=logout",
  "/files/delete/report.pdf?token=a1",
  "/files/logo.png?action=delete&nonce=a1",
  "/index.php?mode=delete&id=5&token=a1",
  "/?deletetag&id_tag=3&token=a1",
  "/appearance/install?theme=a&token=a1",
  "/cart/add/5?token=a1",
  "/issues/5/archive?token=a1",
  "/?action=update&id=3&security=a1",
  "/?action=save&id=3&auth_token=a1",
])("a GET that the site marks as a change is an effect: %s", (path) => {
  expect(fates(parsed(`GET ${path}`))).toEqual(["refused", "held", "effect"]);
  expect(fates(parsed(`HEAD ${path}`))).toEqual(["refused", "held", "effect"]);
});

test("a token under any name is known by the cookie that has the same value", () => {
  const headers = { cookie: "a=b; csrftoken=abcdefgh" };
  expect(fate(termsOf("none"), parsed("GET /hide?v=abcdefgh", undefined, headers))).toBe("refused");
  expect(fate(termsOf("none"), parsed("GET /callback?state=abcdefgh", undefined, headers))).toBe("read");
});

test.each([
  `/authorize?client_id=a&response_type=code&nonce=${RANDOM}&state=${RANDOM}`,
  `/oauth/callback?code=${RANDOM}&state=${RANDOM}`,
  `/sso?SAMLRequest=${RANDOM}&RelayState=${RANDOM}`,
  `/login?token=${RANDOM}`,
  `/login.php?action=login&token=${RANDOM}`,
  "/login.php?redirect_to=%2Fpost.php%3F_wpnonce%3Da1&loggedout=true",
  `/images/delete.png?token=${RANDOM}`,
  `/files/report?action=download&token=${RANDOM}`,
  `/bucket/report?X-Amz-Signature=${RANDOM}&X-Amz-Security-Token=${RANDOM}`,
  `/files/7?expires=1&nonce=${RANDOM}&signature=${RANDOM}`,
  `/app.js?nonce=${RANDOM}`,
  "/search?q=delete",
  "/search?q=logout",
  "/search?q=csrf_token",
  "/admin/refund/1/delete/",
  "/items/delete?id=123e4567-e89b-12d3-a456-426614174000",
  "/items?_wpnonce=",
  "/icons/logout.svg",
  "/docs/logout",
  "/blog/how-to-logout",
  "/logout/done",
  "/checkout",
  "/voir.php?annonce=123",
  `/help/how-to-cancel-your-plan?x=${RANDOM}`,
  `/blog/drop-shipping?gclid=${RANDOM}`,
  `/mail/trash?cursor=${RANDOM}`,
  `/mail/trash?pageToken=${RANDOM}`,
  `/issues?include_spam=false&x=${RANDOM}`,
  `/archive/2020?token=${RANDOM}`,
  `/password/reset?token=${RANDOM}`,
  "/about",
])("sign-in redirects, signed links and searches are reads: %s", (path) => {
  expect(fates(parsed(`GET ${path}`))).toEqual(["read", "read", "read"]);
});

test.each([
  ["/users.php?s=eve&_wpnonce=a1&action=-1&new_role=&paged=1", "?s=eve&action=-1&new_role=&paged=1"],
  ["/edit.php?s=&_wpnonce=a1&action=-1&m=0&filter_action=Filter", "?s=&action=-1&m=0&filter_action=Filter"],
  ["/items?csrf=a1&q=delete+me&order=asc", "?q=delete+me&order=asc"],
])("a search with a token passes without it, unless effects are allowed: %s", (path, withoutToken) => {
  const request = parsed(`GET ${path}`);
  expect(fates(request)).toEqual(["read without token", "read without token", "effect"]);
  expect(request.mark).toEqual({ kind: "search", withoutToken });
});

test("a rule has the last word on a marked GET", () => {
  expect(fate(termsOf("none", [{ url: "/files/*", effect: "read" }]), parsed("GET /files/a?_xsrf=1"))).toBe(
    "read",
  );
});
