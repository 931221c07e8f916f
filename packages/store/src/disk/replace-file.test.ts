import { expect, test } from "vitest";
import { mayBeInUse } from "./replace-file.ts";

test("only on Windows is a refused rename waited for", () => {
  const waited = (platform) =>
    ["EPERM", "EBUSY", "ENOENT", "ENOSPC"].filter((code) => mayBeInUse({ code }, platform));
  expect([waited("win32"), waited("linux")]).toEqual([["EPERM", "EBUSY"], []]);
});
