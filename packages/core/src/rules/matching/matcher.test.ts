import fc from "fast-check";
import { URLPattern } from "urlpattern-polyfill/urlpattern";
import { expect, test } from "vitest";
import { fate, parsed, termsOf } from "../../request/request.harness.ts";
import { budgetFor, MATCHING_STEPS, newBudget } from "./budget.ts";
import { canonical, canonicalSearches, Matcher } from "./matcher.ts";

const PATTERN_PIECES = String.raw`/ / / a b A . - 1 %41 é * * :x :y :z ? + { } {/} {a}? {/:w}* {-:v.}+ \: \* \( (a|b) (\d+) (.*) (a*)
  ([^\/]+?) ([a-b]{2,3}) ((?:a|ab)+) ((?:a*)*b) ((?!a).*) ((?:(?!ab).)*) ((?=a)\w+) (.(?<!a)) (.*(?<=ab|1)) (\1) (a{0,9999}) (\ba) (a??) (\p{L})`;
const text = (pieces, most) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: most }).map((all) => all.join(""));
const patterns = text(PATTERN_PIECES.split(/\s+/), 5);
const subjects = text(["/", "/", "a", "a", "b", "A", ".", "-", "1", "%41", "é", ":", "*", "?", " "], 6);

test("a pattern matches exactly what URLPattern matches, lookarounds and backreferences included", () => {
  let matched = 0;
  const same = (component, pattern, texts, ignoreCase) => {
    const start = component === "pathname" ? "/" : "";
    const parts = { [component]: start + pattern };
    let standard;
    try {
      standard = new URLPattern(parts, { ignoreCase });
    } catch {
      return;
    }
    const matcher = new Matcher(parts, { ignoreCase });
    for (const one of texts) {
      const url = { [component]: start + one };
      const subject = component === "search" ? canonicalSearches([one])[0] : canonical(url);
      expect(matcher.test(subject, newBudget())).toBe(standard.test(url) ? "yes" : "no");
      matched += Number(standard.test(url));
    }
  };
  const components = fc.constantFrom("pathname", "pathname", "hostname", "search");
  fc.assert(fc.property(components, patterns, fc.array(subjects, { minLength: 20 }), fc.boolean(), same), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 1500),
  });
  expect(matched).toBeGreaterThan(500);
});

test("names stand for what they do in URLPattern", () => {
  const parts = { pathname: "/:owner/(issues|pulls)/:index(\\d+){/jobs/:job}?/*" };
  for (const pathname of ["/ann/pulls/17/jobs/3/a/b", "/ann/issues/1/"]) {
    expect(new Matcher(parts).groups(canonical({ pathname }), newBudget())).toEqual(
      new URLPattern(parts).exec({ pathname }).pathname.groups,
    );
  }
});

test.each([
  "/api/*/*/*/delete",
  "/api/:a+/:b+/:c*/delete",
  "/api/((?:[a\\/]+)+)/delete",
  "/api/((?:(?!b).)*)*/delete",
])("the steps that %s takes are linear in the URL", (pathname) => {
  const [short, long] = [1000, 4000].map((repeats) => {
    const budget = newBudget();
    const url = canonical({ pathname: `/api/${"a/".repeat(repeats)}deletes` });
    expect(new Matcher({ pathname }).test(url, budget)).toBe("no");
    return MATCHING_STEPS - budget.steps;
  });
  expect(long).toBeLessThan(4.1 * short);
});

test.each(["/((?!(?:a*)*b)z.*)", "/((?:a*){1,2000}b)"])(
  "%s gets few steps for a short URL, and fails closed",
  (url) => {
    const request = parsed(`POST /${"a".repeat(40)}`);
    expect(budgetFor(request.url).steps).toBeLessThan(MATCHING_STEPS / 10);
    expect(fate(termsOf("allow", [{ url, effect: "deny" }]), request)).toBe("refused");
  },
);

test("500 rules that begin with a wildcard are all matched exactly against a short URL", () => {
  const rules = Array.from({ length: 500 }, (_, at) => ({
    url: `/*/:id(\\d+)/(del${at}|rm)`,
    effect: "deny",
  }));
  const fates = ["edit", "del7"].map((last) =>
    fate(termsOf("none", rules), parsed(`GET /admin/Shop/orders/17/${last}`)),
  );
  expect(fates).toEqual(["read", "refused"]);
});

test("a long URL is still judged exactly", () => {
  const terms = termsOf("none", [
    { url: "/api/*/*/*/delete", effect: "deny" },
    { url: "/index.php?action=delete", effect: "deny" },
  ]);
  const [path, query] = ["a/".repeat(30_000), Array.from({ length: 15_000 }, (_, at) => `p=${at}`).join("&")];
  const targets = [
    `/api/${path}`,
    `/api/${path}delete`,
    `/index.php?${query}`,
    `/index.php?${query}&action=delete`,
  ];
  expect(targets.map((target) => fate(terms, parsed(`GET ${target}`)))).toEqual([
    "read",
    "refused",
    "read",
    "refused",
  ]);
});

test("what costs too much to match gets the stricter outcome", () => {
  const costly = [
    { rule: { url: "/(a*)(a*)(a*)(a*)(a*)(\\1[b])" }, path: `/${"a".repeat(5000)}`, body: "x=1" },
    {
      rule: { url: "/", body: { x: Array.from({ length: 200 }, (_, at) => `*a${at}*`) } },
      path: "/",
      body: `x=${"a".repeat(900_000)}`,
    },
  ];
  for (const { rule, path, body } of costly) {
    expect(fate(termsOf("allow", [{ ...rule, effect: "deny" }]), parsed(`POST ${path}`, body))).toBe(
      "refused",
    );
    expect(fate(termsOf("none", [{ ...rule, effect: "read" }]), parsed(`POST ${path}`, body))).toBe(
      "refused",
    );
    expect(fate(termsOf("allow", [{ ...rule, effect: "read" }]), parsed(`POST ${path}`, body))).toBe(
      "effect",
    );
  }
});
