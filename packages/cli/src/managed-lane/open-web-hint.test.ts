import { expect, test } from "vitest";
import { openWebHint } from "./open-web-hint.ts";

const refused = (...hosts) =>
  hosts.map((host) => ({ code: "ORIGIN_DENIED", needs: "allow", subject: `https://${host}` }));
const many = refused("a.example", "b.example", "c.example");

test("the open web is suggested only for many public sites, and never to a lane with a login", () => {
  expect(openWebHint(many, {})).toContain("--allow-public");
  expect(openWebHint(refused("a.example", "localhost", "10.0.0.1"), {})).toBeUndefined();
  for (const declared of [{ slot: "work" }, { secrets: ["shop"] }, { allowPublic: true }])
    expect(openWebHint(many, declared)).toBeUndefined();
});
