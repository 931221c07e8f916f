import { expect, test } from "vitest";
import { parseSlotName } from "../schemas/slot-name.ts";
import { judgeAccount } from "./account.ts";
import { parseBinding, rememberProviders, requireFit, termsWithin } from "./binding.ts";
import { formatDeclaration, parseDeclaration } from "./declaration.ts";
import { parseOrigins } from "./origin-list.ts";

const terms = (more) => parseDeclaration({ name: "n", owner: "o", allow: [], ...more });

test.each([
  "",
  ".",
  "..",
  "../a",
  "a/b",
  "a\\b",
  "a.",
  "a b",
  "a\n",
  "CON",
  "nul.txt",
  "\u212a",
  "a".repeat(65),
])("%j is no slot name", (name) => expect(() => parseSlotName(name)).toThrow(/is not valid/));

test.each([
  ["https://a.example", true],
  ["https://x.b.example", true],
  ["https://*.b.example", true],
  ["https://*.x.b.example", true],
  ["https://b.example", false],
  ["https://xb.example", false],
  ["https://*.a.example", false],
  ["http://a.example", false],
  ["https://a.example:8443", false],
  ["https://cdn.example", false],
])("a lane that allows %s fits the binding: %s", (origin, fits) => {
  const binding = parseBinding({
    origins: ["https://a.example", "https://*.b.example"],
    resources: ["https://cdn.example"],
  });
  const fit = () => requireFit("s", binding, terms({ allow: [origin] }));
  if (fits) expect(fit).not.toThrow();
  else expect(fit).toThrow(`is not bound to ${origin}`);
});

test("a check or a seed outside the origins is refused", () => {
  const origins = ["https://a.example"];
  expect(() => parseBinding({ origins, check: { url: "https://b.example/", shows: "ada" } })).toThrow(
    /slot's origins/,
  );
  expect(() => terms({ seed: { slot: "s", origins } })).toThrow(
    /seed.origins.*may not reach https:..a.example/,
  );
  expect(() => terms({ allow: origins, slot: "s", seed: { slot: "s", origins } })).toThrow(/Remove one/);
});

test.each([
  [200, "<p>Hello, <b>ada</b>.</p>", "expected"],
  [200, "<p>&#97;d&#x61;</p>", "expected"],
  [200, "<p>adam, ada.b, b-ada, ada@b.example</p>", "other"],
  [200, '<a href="/ada">bob</a><script>"ada"</script><!-- ada -->', "other"],
  [200, '<p>ada</p><input name="p" type="password">', "signed-out"],
  [303, "ada", "signed-out"],
  [500, "ada", "unreadable"],
])("an account check that gets %i and %s finds %s", (status, body, finding) => {
  expect(judgeAccount("ada", { status, contentType: "text/html", body })).toBe(finding);
});

test("a seed that names no origins gets those of the slot that the lane may reach", () => {
  const binding = parseBinding({
    origins: ["https://a.example", "https://b.example", "https://*.c.example"],
    resources: ["https://cdn.example"],
  });
  const copied = (more) =>
    formatDeclaration(termsWithin(binding, terms({ seed: { slot: "s" }, ...more }))).seed.origins;
  expect(copied({ allow: ["https://a.example"], resources: ["https://cdn.example"] })).toEqual([
    "https://a.example",
  ]);
  expect(copied({ allow: ["https://x.c.example"] })).toEqual(["https://x.c.example"]);
  expect(copied({ allow: ["https://*.c.example"] })).toEqual(["https://*.c.example"]);
  expect(() => copied({ allow: ["https://d.example"] })).toThrow("--allow https://a.example");
  expect(copied({ allow: ["a.example", "b.example"], deny: ["a.example"] })).toEqual(["https://b.example"]);
});

test("a seed has no more origins than its record can hold", () => {
  const binding = parseBinding({ origins: ["https://*.a.example:*"] });
  const lists = (port) => Array.from({ length: 600 }, (_, at) => `h${at}.a.example:${port}`);
  const wide = terms({ seed: { slot: "s" }, allow: lists(1), resources: lists(2) });
  expect(() => termsWithin(binding, wide)).toThrow('"seed.origins"');
});

test("a slot remembers each further origin of a sign-in once, and no lane fits it", () => {
  const further = parseOrigins("x", ["https://a.example", "https://id.example", "https://id.example"]);
  const binding = rememberProviders(parseBinding({ origins: ["https://a.example"] }), further);
  expect(rememberProviders(binding, further).identityProviders).toEqual([further[1]]);
  for (const field of ["allow", "resources"])
    expect(() => requireFit("s", binding, terms({ [field]: ["https://id.example"] }))).toThrow("not bound");
  const onSlot = terms({ slot: "s" });
  expect(() => requireFit("s", binding, { ...onSlot, allowPublic: true })).toThrow("Use --seed s");
});
