import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { fixOf } from "../egress/fix.ts";
import { describeRequest } from "../ledger/description.ts";
import { withoutValues } from "../ledger/effect.ts";
import { maskRequest } from "./masking.ts";
import { fate, parsed, SITE, termsOf } from "./request.harness.ts";

const drawn = (seed, bytes, encoding) =>
  createHash("sha512").update(String(seed)).digest().subarray(0, bytes).toString(encoding);
const UUID = "550e8400-e29b-41d4-a716-446655440000";
const JWT = ['{"alg":"HS256"}', '{"sub":"ada"}', "signature"]
  .map((part) => Buffer.from(part).toString("base64url"))
  .join(".");
const escaped = (text) => Buffer.from(text).toString("hex").replace(/../g, "%$&");

test.each([
  ["/reset/$", JWT],
  ["/a/$/b", escaped(JWT)],
  ["/files/$", drawn(1, 16, "hex")],
  ["/feeds/$.ics", drawn(2, 20, "hex")],
  ["/services/T0123ABCD/B0456EFGH/$", drawn(3, 18, "base64url")],
  ["/services/T00000000/B00000000/$", "X".repeat(24)],
  ["/api/webhooks/123456789012345678/$", drawn(4, 51, "base64url")],
  ["/bot$/sendMessage", "123:ABC"],
  ["/bot$/sendMessage", "123456%3AABC-DEF1234ghIkl"],
  ["/accounts/reset/MQ/$/", `c5r1kz-${drawn(5, 16, "hex")}`],
  ["/cart;jsessionid=$", "A1"],
  ["/cart%3Bjsessionid=$", drawn(6, 16, "hex")],
  ["/(S($))/cart.aspx", "lit3py55t21z5v55vlm25s55"],
  ["/open/$", encodeURIComponent(drawn(7, 32, "base64"))],
  ["/open/token=$", "abc123xyz"],
  ["/invite/$", "abc123"],
  ["/verify/$", "492817"],
  ["/password-reset/$", UUID],
  ["/$", UUID],
  ["/s/$", "Xk29fJq81b"],
  ["/x/$", "qzkvhwpxmdtrbnlcjgsfya"],
  ["/index.php?route=/invite/$", "abc123"],
  ["/login?next=/reset/$", JWT],
])("the token of %s is in nothing that is kept or shown", (path, token) => {
  const request = parsed(`POST ${path.replace("$", token)}`, "a=1");
  const fix = fixOf(termsOf("none"), request);
  const shown = JSON.stringify([
    withoutValues(request.url),
    describeRequest(request, { by: "page", text: "" }, undefined),
    fix,
    maskRequest(request),
  ]).toLowerCase();
  for (const spelling of [token, decodeURIComponent(token)])
    expect(shown).not.toContain(spelling.toLowerCase().slice(-12));
  // Only a wildcard matches an escaped slash or a parameter.
  if (!/%2F|;/.test(path + token)) expect(fate(termsOf("none", [fix.rule]), request)).toBe("effect");
});

test.each(
  `/orders/17/refund /orders/${UUID}/notes /api/v1/users/507f1f77bcf86cd799439011 /v1/customers/cus_NffrFeUfNV2Hib
  /ann/shop/commit/${drawn(1, 20, "hex")} /channels/123456789012345678/messages /wp-admin/admin-ajax.php /watch/dQw4w9WgXcQ
  /blog/2024/01/how-to-reset-your-password-in-5-steps /api/getUserAccountSettingsById /p/iphone-15-pro-max-256gb
  /ServiceModel/XMLHttpRequestHandler.ashx /zamowienia/szczegoly-zamowienia /wiki/Geschwindigkeitsbegrenzung /invoices/INV-2024-000123
  /reports/2024-01-15T10:30:00Z /oauth2/v2.0/token /auth/password/reset/confirm /settings/tokens/42/delete /users/ann@shop.example
  /api/contents/Untitled12.ipynb /wiki/%E6%9D%B1%E4%BA%AC%E9%83%BD%E5%BA%81%E8%88%8E /dist/node-v20.19.0-linux-x64.tar.gz
  /google.pubsub.v1.Publisher/CreateTopic /orders/01ARZ3NDEKTSV4RRFFQ69G5FAV /files/IMG_20240115_103000.jpg`.split(
    /\s+/,
  ),
)("%s stays readable", (path) => {
  expect(withoutValues(new URL(path, SITE))).toBe(SITE + path);
});

test.each([
  [16, "hex"],
  [16, "base64url"],
  [24, "base64url"],
  [32, "base64"],
])("of a thousand tokens of %i bytes in %s, none keeps half of itself", (bytes, encoding) => {
  const kept = Array.from({ length: 1000 }, (_, seed) => drawn(seed, bytes, encoding)).filter(
    (token) =>
      withoutValues(new URL(`/files/${token}`, SITE)).length > `${SITE}/files/`.length + token.length / 2,
  );
  expect(kept).toEqual([]);
});
