import { expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { thrown } from "../errors/error.harness.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { parseOriginPattern } from "../request/origin.ts";
import { parseRequest } from "../request/parse.ts";
import { admitOrigins, termsOfHolder } from "./takeover.ts";

const terms = parseDeclaration({
  name: "n",
  owner: "ada",
  allow: ["https://shop.example"],
  rules: [{ url: "/pay", effect: "deny" }],
});
const person = { admitted: [parseOriginPattern("https://login.example")] };
const post = (holder, url) =>
  decideEgress(
    termsOfHolder(terms, holder),
    parseRequest({ method: "POST", url: new URL(url), purpose: "resource" }),
  ).kind;

test("only a person gets the admitted origins and effects, and the lane's rules still bind them", () => {
  const urls = [
    "https://shop.example/",
    "https://login.example/",
    "https://shop.example/pay",
    "https://x.example/",
  ];
  expect(urls.map((url) => post(person, url))).toEqual(["effect", "effect", "refused", "refused"]);
  expect(termsOfHolder(terms, person).effects).toBe("allow");
  expect(urls.map((url) => post(undefined, url))).toEqual(["refused", "refused", "refused", "refused"]);
});

test("a takeover admits each origin once, and 20 at most", () => {
  const many = Array.from({ length: 20 }, (_, at) => parseOriginPattern(`https://${at}.example`));
  expect(admitOrigins(many, many.slice(3, 5))).toEqual(many);
  expect(thrown(() => admitOrigins(many, person.admitted))).toContain("LIMIT: A takeover admits at most 20");
});
