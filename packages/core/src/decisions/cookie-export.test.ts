import { expect, test } from "vitest";
import { parseDeclaration } from "../lane/declaration.ts";
import { authorityOf, barred } from "../policy/authority.ts";
import { parsePolicy } from "../policy/policy.ts";
import { mayExportCookies } from "./cookie-export.ts";

const may = (declared, takenOver, authority = authorityOf(undefined, {}, 0)) =>
  mayExportCookies({
    authority,
    takenOver,
    terms: parseDeclaration({ name: "n", owner: "ada", allow: [], ...declared }),
  });

test.each([
  [{}, true, false],
  [{ slot: "work" }, false, false],
  [{ exportCookies: false }, false, false],
  [{ slot: "work", exportCookies: true }, true, true],
])("a lane declared with %j exports cookies: %s, and after a takeover: %s", (declared, before, after) => {
  expect([may(declared, false), may(declared, true)]).toEqual([before, after]);
});

test("policy has the last word", () => {
  const under = (features) =>
    authorityOf(
      parsePolicy({ format: "laneproof/policy/v1", baseline: { allow: [], features }, grants: [] }),
      {},
      0,
    );
  const answers = [under(["exportCookies"]), under([]), barred("Revoked.")].map((one) =>
    may({ exportCookies: true }, false, one),
  );
  expect(answers).toEqual([true, false, false]);
});
