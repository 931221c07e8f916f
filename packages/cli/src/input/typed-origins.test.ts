import { expect, test } from "vitest";
import { flagsToAllow } from "../managed-lane/hints.ts";
import { typedOrigins } from "./typed-origins.ts";

test.each([
  ["shop.example", ["https://shop.example"]],
  ["HTTPS://Shop.Example/", ["https://shop.example"]],
  [" a.example, http://b.example:8080,", ["https://a.example", "http://b.example:8080"]],
  ["bücher.example", ["https://xn--bcher-kva.example"]],
  ["*.shop.example", ["https://*.shop.example"]],
  ["shop.example:80", ["http://shop.example"]],
  ["shop.example:443", ["https://shop.example"]],
  ["localhost:3000", ["http://localhost:3000", "https://localhost:3000"]],
  ["[::1]:3000/", ["http://[::1]:3000", "https://[::1]:3000"]],
  ["https://localhost:3000", ["https://localhost:3000"]],
  ["localhost.example", ["https://localhost.example"]],
  ["127.0.0.1.example", ["https://127.0.0.1.example"]],
])("%j is read as people mean it", (typed, meant) => {
  expect(typedOrigins("--allow", [typed])).toEqual(meant);
});

test.each([
  ["shop.example/cart", /path.*write https:\/\/shop.example/],
  ["3000", /localhost:3000/],
  ["", /empty/],
  ["*", /no valid host/],
  ["https:/shop.example", /mistyped scheme/],
  ["file:///tmp", /not a web origin/],
  ["ada:hunter2@shop.example", /^(?!.*hunter2).*password/],
])("%j is refused with the fix", (typed, message) => {
  expect(() => typedOrigins("--allow", [typed])).toThrow(message);
});

test("a hint holds nothing that a shell or --allow would read as more than one origin", () => {
  const hosts = [
    "a$(id).example",
    "a;id",
    "a`id`",
    "a.example,b.example",
    "*.example",
    "a'b",
    "ok.example",
    "[::1]:8",
  ];
  const refusals = hosts.map((host) => ({
    door: "network",
    code: "ORIGIN_DENIED",
    subject: `https://${host}`,
    needs: "allow",
    message: "",
  }));
  expect(flagsToAllow(refusals, {})).toEqual(['--allow "https://[::1]:8"', "--allow https://ok.example"]);
});
