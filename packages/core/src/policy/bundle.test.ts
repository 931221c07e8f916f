import { expect, test } from "vitest";
import { isRevoked } from "./bundle.ts";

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
