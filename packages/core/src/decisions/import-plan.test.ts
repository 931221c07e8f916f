import { expect, test } from "vitest";
import { parseOrigins } from "../lane/origin-list.ts";
import { readStorageState } from "../lane/storage-state.ts";
import { describeLeftOut, planImport } from "./import-plan.ts";

const bound = parseOrigins("x", ["https://shop.example.com", "https://*.cdn.example"]);
const read = (content) => readStorageState(Buffer.from(content), "The file");
const cookie = (name, domain, more = {}) => ({ name, value: "s3cret", domain, ...more });
const item = { name: "token", value: "s3cret\ufffd" };
const STATE = JSON.stringify({
  cookies: [
    cookie("own", "shop.example.com", { expires: -1, sameSite: "None" }),
    cookie("wide", ".example.com", { expires: 2000 }),
    cookie("below", "a.cdn.example", { partitionKey: "https://example.com" }),
    cookie("old", "shop.example.com", { expires: 999 }),
    cookie("parent", "example.com"),
    cookie("lookalike", ".hop.example.com"),
    cookie("framed", "shop.example.com", { partitionKey: "https://other.example" }),
  ],
  origins: [
    { origin: "https://shop.example.com", localStorage: [item], indexedDB: [{ name: "s3cret" }], opfs: [] },
    { origin: "https://shop.example.com:8443", localStorage: [item, item] },
  ],
  credentials: [{ privateKey: "s3cret" }],
});

test.each([STATE, `\ufeff${STATE}`, Buffer.from(`\ufeff${STATE}`, "utf16le")])(
  "only what belongs to the slot goes in, and the rest is named without values (%#)",
  (content) => {
    const { cookies, storage, leftOut } = planImport(read(content), bound, 1_000_000);
    expect(cookies).toMatchObject([
      { name: "own", expires: undefined, sameSite: undefined },
      { name: "wide", expires: 2000 },
      { name: "below", partitionKey: { topLevelSite: "https://example.com" } },
    ]);
    expect(storage).toEqual(new Map([["https://shop.example.com", new Map([["token", item.value]])]]));
    expect(leftOut.map((one) => describeLeftOut(one).split(";")[0])).toEqual([
      "cookies of example.com (1: parent), outside the slot's origins",
      "cookies of .hop.example.com (1: lookalike), outside the slot's origins",
      "cookies of shop.example.com (1: framed), outside the slot's origins",
      "cookies of shop.example.com (1: old), expired",
      "indexedDB of https://shop.example.com (1), not imported",
      "localStorage of https://shop.example.com:8443 (2), outside the slot's origins",
      "credentials (1), not imported",
    ]);
    expect(JSON.stringify(leftOut)).not.toContain("s3cret");
  },
);

test.each([
  [JSON.stringify([cookie("a", "b")]), "not a Playwright storageState"],
  ['{"log": {"entries": ["s3cret"]}}', "not a Playwright storageState"],
  ['"s3cret"', "not a Playwright storageState"],
  ["# Netscape HTTP Cookie File\na\tTRUE\t/\tFALSE\t0\tb\ts3cret", "not a Playwright storageState"],
  ["SQLite format 3\0s3cret", "not a Playwright storageState"],
  ['{"cookies": [{"name": "a", "value": "s3cret', "close the text"],
  [JSON.stringify({ cookies: [cookie("a", "b", { expires: "s3cret" })] }), '"cookies[0].expires" must be'],
])("another kind of file is refused, and not quoted (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).not.toThrow("s3cret");
});
