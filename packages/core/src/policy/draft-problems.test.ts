import { expect, test } from "vitest";
import { amend } from "./amendment.ts";
import { problemsOfProposal } from "./draft-problems.ts";
import { EMPTY_POLICY, parsePolicy } from "./policy.ts";
import { warningsOf } from "./warnings.ts";

const appoint = ["alice", "bob"].map((name) => ({ name, roles: ["admin"], digest: name[0].repeat(64) }));
const current = amend(undefined, { change: { kind: "founding" }, policy: EMPTY_POLICY, appoint }, 0);
const problems = (proposal) =>
  Object.fromEntries(
    problemsOfProposal(current, proposal, "alice", Date.UTC(2027)).map(({ path, message }) => [
      path.join(" "),
      message,
    ]),
  );

test("every wrong field of a proposal is named at once, in words that hold no path", () => {
  const rules = [
    { url: "", effect: "deny", method: "GET POST" },
    { url: "orders", effect: "deny", lookUp: { url: "/x" } },
    { url: "/", effect: "deny", body: "{oops" },
  ];
  const found = problems({
    policy: {
      format: EMPTY_POLICY.format,
      expiresAt: "2020-01-01T00:00:00Z",
      baseline: { allow: ["ftp://a"], deny: ["3000"], devices: ["mine"], presets: ["wordpres"], rules },
      grants: [
        { actor: "Ada", allow: [], expiresAt: "2030-02-31T00:00:00Z" },
        ...["bea", "bea", "alice"].map((actor) => ({ actor, allow: [] })),
      ],
      inspection: { patterns: ["a", "("], timeoutMs: "soon" },
    },
    appoint: [{ name: "bea", roles: [] }],
    dismiss: ["bob"],
  });
  expect(found).toMatchInlineSnapshot(`
    {
      "appoint 0 name": "An actor is or was called bea. Give the person another name.",
      "appoint 0 roles": "Choose at least one.",
      "people": "Every change needs two administrators, so name at least two. To work alone, use "laneproof policy sign".",
      "policy baseline allow": ""ftp://a" is not a web origin: use https:// or http://, which also cover wss:// and ws://.",
      "policy baseline deny": ""3000" is only a port: write localhost:3000.",
      "policy baseline devices 0": "It has the wrong form (an id from "laneproof policy status").",
      "policy baseline presets 0": "There is no built-in preset "wordpres". Write "wordpress", or give a preset of your own: its file to --preset, or its JSON in this list.",
      "policy baseline rules 0 method": "It has the wrong form (one HTTP method, like "POST". Leave it out to match every method).",
      "policy baseline rules 0 url": "It is empty, so fill it in (a URLPattern, like "/api/*" or "https://shop.example/orders/:id").",
      "policy baseline rules 1": "A "deny" is never in doubt, so remove "lookUp" or make its effect "change".",
      "policy baseline rules 1 url": "It must be a path like "/api/*", or a whole web URL like "https://shop.example/api/*".",
      "policy baseline rules 2 body": "It must be a well-formed object (conditions by field, like { "action": "heartbeat" }. All must hold).",
      "policy expiresAt": "That time has passed. Give a later one.",
      "policy grants 0 actor": "It has the wrong form (up to 64 small letters, digits and . _ @ -, like "price-checker").",
      "policy grants 0 expiresAt": "It is not a time that exists, so correct it.",
      "policy grants 1 actor": "bea has two grants. Rename or remove one.",
      "policy grants 2 actor": "bea has two grants. Rename or remove one.",
      "policy grants 3 actor": "A person is called alice. Give the actor another name.",
      "policy inspection patterns 1": "It is not a JavaScript regular expression, so correct it.",
      "policy inspection timeoutMs": "It must be an integer (how long each inspector may take).",
    }
  `);
});

test("a value of any shape gets its problems, and a sound one gets none", () => {
  for (const value of [
    null,
    [],
    { policy: 1 },
    { policy: { grants: [null] } },
    { appoint: [7] },
    { dismiss: 1 },
  ])
    expect(problems(value)).not.toEqual({});
  expect(problems({ policy: EMPTY_POLICY })).toEqual({});
});

test("a name that no slot can have is warned of", () => {
  const terms = parsePolicy({
    ...EMPTY_POLICY,
    baseline: { allow: ["a.example"], slots: ["work,", "home", "*"] },
  });
  expect(warningsOf(terms, 0)).toEqual([
    'No slot can be called "work,". List each by itself, in small letters.',
  ]);
});
