import { expect, test } from "vitest";
import { denialOf } from "../egress/denials.ts";
import { formatOriginPattern, originOf } from "../request/origin.ts";
import { parseDenials, parseOrigins } from "./origin-list.ts";

test.each([
  [
    "a.example;b.example, c.example\r\n\td.example;",
    "https://a.example https://b.example https://c.example https://d.example",
  ],
  ["localhost:*", "http://localhost:* https://localhost:*"],
  ["http://127.0.0.1:5173;http://localhost:*", "http://127.0.0.1:5173 http://localhost:*"],
  ["*.localhost", "http://*.localhost https://*.localhost"],
  ["private:*.localhost:3000", "http://*.localhost:3000 https://*.localhost:3000"],
  ["private:*.Corp.Example;private:http://*.lan:*", "private:https://*.corp.example private:http://*.lan:*"],
  ["private:wiki.corp.example", "https://wiki.corp.example"],
  ["private:8080 private:*", "https://private:8080 https://private:*"],
])("the list %j is %s", (text, meant) => {
  expect(parseOrigins("allow", [text]).map(formatOriginPattern).join(" ")).toBe(meant);
});

test.each([
  [" ; ", /"allow\[0\]".*empty/],
  ["a.example;*", /--allow-public/],
  [".a.example", /https:\/\/\*\.shop\.example/],
  ["https://ada:hunt;er2@a.example", /^(?!.*hunt).*password/],
  ["a.example ".repeat(100_000), /over 1000 origins/],
])("a bad list is refused with the fix: %#", (text, message) => {
  expect(() => parseOrigins("allow", [text])).toThrow(message);
});

test.each([
  [
    "tracker.example",
    "http://tracker.example:81 wss://a.b.tracker.example https://TRACKER.example..",
    "https://atracker.example https://example",
  ],
  ["Tracker.Example.", "https://tracker.example https://a.tracker.example.", "https://tracker.example.com"],
  ["*.a.example", "http://b.a.example:81", "https://a.example"],
  ["a.example:443", "https://a.example http://a.example:443", "http://a.example https://b.a.example"],
  ["a.example:80", "http://a.example https://a.example:80", "https://a.example"],
  ["a.example:*", "http://a.example:81", "https://b.a.example"],
  ["https://a.example", "wss://a.example.:443", "http://a.example https://a.example:8443"],
  ["bücher.example", "https://xn--bcher-kva.example https://b%C3%BCcher。example", "https://bucher.example"],
  [
    "203.0.113.7",
    "http://0xcb.0.113.7 http://203.0.113.7. http://[::ffff:203.0.113.7] http://[64:ff9b::cb00:7107]",
    "http://203.0.113.70",
  ],
  ["[::ffff:203.0.113.7]", "http://203.0.113.7", "http://[::1]"],
])("denying %s denies %s, and not %s", (text, denied, spared) => {
  const deny = parseDenials("deny", [text]);
  const which = (urls) =>
    urls
      .split(" ")
      .filter((url) => denialOf(deny, originOf(new URL(url))))
      .join(" ");
  expect([which(denied), which(spared)]).toEqual([denied, ""]);
  expect(parseDenials("deny", [deny[0].text])).toEqual(deny);
});
