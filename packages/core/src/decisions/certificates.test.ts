import { expect, test } from "vitest";
import { coversName, mayFetchIssuer } from "./certificates.ts";

test.each([
  ["my_app.example", "my_app.example", true],
  ["SHOP.example.", "shop.example", true],
  ["shop.example", "shop.example.", true],
  ["*.shop.example", "a_b.shop.example", true],
  ["*.shop.example", "shop.example", false],
  ["*.shop.example", "a.b.shop.example", false],
  ["a*.shop.example", "ab.shop.example", false],
  ["*.example", "shop.example", false],
])("a certificate for %s covers %s: %s", (name, host, covers) => {
  expect(coversName([name], host)).toBe(covers);
});

const [PUBLIC, OWN, INTRANET, LOOPBACK] = ["93.184.216.34", "93.184.216.35", "10.0.0.1", "127.0.0.1"];

test.each([
  [[PUBLIC], [PUBLIC]],
  [[], [PUBLIC]],
  [[INTRANET, PUBLIC], [PUBLIC]],
  [[INTRANET], [PUBLIC, INTRANET]],
  [
    [LOOPBACK, "::1"],
    [PUBLIC, OWN, INTRANET, LOOPBACK, "::ffff:7f00:1"],
  ],
])("a server at %j may have its issuer fetched only from %j", (server, allowed) => {
  const addresses = [PUBLIC, OWN, INTRANET, LOOPBACK, "::ffff:7f00:1", "169.254.0.1", "fe80::1", "0.0.0.0"];
  expect(addresses.filter((one) => mayFetchIssuer(server, one, [OWN]))).toEqual(allowed);
});
