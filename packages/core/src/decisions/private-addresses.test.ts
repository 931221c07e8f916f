import { expect, test } from "vitest";
import { mayBePrivate, refusalToConnect } from "./private-addresses.ts";

const [PUBLIC, OWN] = ["93.184.216.34", "93.184.216.35"];
const refusal = (match, addresses, isOwnPort = false) =>
  refusalToConnect({
    origin: "https://a.example",
    addresses,
    mayBePrivate: mayBePrivate(match),
    isOwnPort,
    interfaces: () => [OWN],
  })?.message;

test.each(["10.0.0.1", "::ffff:10.0.0.1", OWN, "0x5d.1", "093.184.216.34", "not an address"])(
  "only an origin's full name may lead to %s",
  (address) => {
    expect(refusal("wildcard", [PUBLIC])).toBeUndefined();
    expect(refusal("wildcard", [PUBLIC, address])).toMatch("private address");
    expect(refusal("exact", [PUBLIC, address])).toBeUndefined();
  },
);

test("no name leads to the host's own port on this machine", () => {
  expect(refusal("exact", [OWN], true)).toMatch("own port");
  expect(refusal("exact", [PUBLIC], true)).toBeUndefined();
});
