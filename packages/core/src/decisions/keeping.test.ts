import { expect, test } from "vitest";
import { refusalToReload } from "./keeping.ts";

test("a hand-back is refused for each reason to reload that the person has not accepted, and for no other", () => {
  expect(refusalToReload([], [])).toBeUndefined();
  expect(refusalToReload(["password"], ["password", "silent"])).toBeUndefined();
  expect(refusalToReload(["lost-documents", "password"], ["lost-documents"])).toMatchObject({
    message: expect.stringContaining("as they are: a password or a one-time code is still in a field."),
    details: { reloadReasons: ["password"] },
  });
});
