import { expect, test } from "vitest";
import { readOrigins, withoutPaths } from "./origin-reading.ts";

test("a typed list means what --allow and --deny mean, and every wrong entry is named", () => {
  expect(
    readOrigins("shop.example, localhost:3000;*.shop.example\nHTTPS://Shop.example/ ftp://a 3000"),
  ).toEqual({
    origins: [
      "https://shop.example",
      "http://localhost:3000",
      "https://localhost:3000",
      "https://*.shop.example",
    ],
    problems: [
      expect.stringContaining('"ftp://a" is not a web origin'),
      expect.stringContaining("only a port"),
    ],
  });
  expect(readOrigins("Ads.example", "deny").origins).toEqual(["ads.example"]);
  expect(readOrigins(" ,\n")).toEqual({ origins: [], problems: [] });
});

test("no part of a password is shown", () => {
  expect(readOrigins("https://ada:1,secret@shop.example")).toEqual({
    origins: [],
    problems: ["An origin holds a user name or password. Write it like https://shop.example."],
  });
});

test.each([
  ["https://shop.example/cart?with=1,other.example b.example", "https://shop.example b.example"],
  ["https://a.example/,localhost:3000/x#y", "https://a.example/,localhost:3000"],
  ["https://a.example/ https:// ftp://a/b", "https://a.example/ https:// ftp://a/b"],
])("a pasted URL is cut to its origin, and all else stays: %s", (text, cut) => {
  expect(withoutPaths(text)).toBe(cut);
});
