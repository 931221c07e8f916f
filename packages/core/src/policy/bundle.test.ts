import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { said, thrown } from "../errors/error.harness.ts";
import { sealEnvelope } from "../formats/envelope.ts";
import { amend } from "./amendment.ts";
import { isRevoked, openBundle, refusalToSucceed, signPolicy } from "./bundle.ts";
import { format } from "./policy.harness.ts";

const signerOf = (key) => ({
  keyId: key,
  sign: (bytes) => createHash("sha256").update(key).update(bytes).digest(),
});
const SIGNER = signerOf("ours");
const open = (text) =>
  openBundle(Buffer.from(text), (bytes, signature) => SIGNER.sign(bytes).equals(signature));

const POLICY = {
  format,
  baseline: { allow: [] },
  grants: ["bea", "ada"].map((actor) => ({ actor, allow: [] })),
};
const EDITION = amend(undefined, { change: { kind: "signing" }, policy: POLICY }, 0);
const signed = (changes = {}, signer = SIGNER) => signPolicy({ ...EDITION, ...changes }, signer);
const altered = (changes) => JSON.stringify({ ...JSON.parse(signed().bundle), ...changes });

test("a signed bundle opens as what was signed", () => {
  const { bundle } = signed();
  expect(open(bundle)).toEqual(signed());
  expect(open(bundle.padEnd(2 ** 21)).edition).toEqual(EDITION);
  expect(open(bundle)).toMatchObject({ edition: EDITION, written: POLICY });
  expect(JSON.parse(bundle).payloadType).toBe("application/vnd.laneproof.policy.v1+json");
});

test.each([
  ["POLICY_REFUSED: The bundle is unsigned", () => JSON.stringify(POLICY)],
  ["POLICY_REFUSED: The bundle is unsigned", () => altered({ signatures: [] })],
  ["POLICY_REFUSED: The bundle was altered", () => signed({}, signerOf("theirs")).bundle],
  ["POLICY_REFUSED: The bundle was altered", () => altered({ payload: "not base64!" })],
  [
    "POLICY_REFUSED: The bundle was altered",
    () => altered({ payload: JSON.parse(signed({ version: 9 }).bundle).payload }),
  ],
  ["payloadType", () => JSON.stringify(sealEnvelope("application/vnd.in-toto+json", EDITION, SIGNER))],
  ["INVALID: The bundle's content", () => signed({ trusted: true }).bundle],
  ["larger than", () => " ".repeat(2 ** 21) + signed().bundle],
])("any other bundle is refused with %j: %#", (why, text) => {
  expect(thrown(() => open(text()))).toContain(why);
});

test("what is signed is plain JSON, which no two readers take differently", () => {
  const payload = Buffer.from(`/* A comment. */ ${JSON.stringify(EDITION)}`).toString("base64");
  expect(thrown(() => openBundle(Buffer.from(altered({ payload })), () => true))).toContain(
    "INVALID: The bundle's content",
  );
});

test("a bundle takes another's place only with a higher version, in time, and with no generation fallen", () => {
  const at = (generation) => [
    { name: "bea", generation: 1 },
    { name: "ada", generation },
  ];
  const current = signed({ version: 2, actors: at(2) });
  const next = (changes, now = 0) =>
    said(refusalToSucceed(current, signed({ version: 3, actors: at(2), ...changes }), now));
  const policy = { ...POLICY, expiresAt: "1970-01-01T00:00:01Z" };
  expect([next({}), next({ actors: at(3) }), next({ policy }, 999)]).toEqual(["ok", "ok", "ok"]);
  expect(refusalToSucceed(undefined, current, 0)).toBeUndefined();
  for (const version of [1, 2])
    expect(next({ version })).toContain(
      `POLICY_REFUSED: The bundle has version ${version}, and this host already has version 2`,
    );
  expect(next({ policy }, 1000)).toContain("Version 3 expired at 1970-01-01T00:00:01Z");
  for (const actors of [at(1), at(2).slice(0, 1)])
    expect(next({ actors })).toContain("Version 3 forgets that ada is at generation 2");
});

test("only the present generation of an actor that has a grant stands", () => {
  const actors = [
    { name: "ada", generation: 2 },
    { name: "bob", generation: 1 },
  ];
  const policy = { edition: { actors }, grants: new Map([["ada", {}]]) };
  const revoked = (actor, generation) => isRevoked(policy, { actor, generation });
  expect([revoked("ada", 2), revoked("ada", 1), revoked("bob", 1), revoked("eve", 1)]).toEqual([
    false,
    true,
    true,
    true,
  ]);
  expect(isRevoked(undefined, { actor: "ada", generation: 2 })).toBe(true);
});
