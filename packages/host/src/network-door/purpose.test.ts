import { expect, test } from "vitest";
import { isBackground, purposeOf } from "./purpose.ts";

const fetched = (site: string, mode: string, dest: string) => ({
  "sec-fetch-site": site,
  "sec-fetch-mode": mode,
  "sec-fetch-dest": dest,
});

test("Chromium's own requests are told from a page's", () => {
  // Its autofill service, as seen in Chromium 156.
  expect(isBackground(fetched("none", "no-cors", "empty"))).toBe(true);
  expect(isBackground({ ...fetched("none", "no-cors", "empty"), accept: "*/*" })).toBe(false);
  expect(isBackground(fetched("none", "navigate", "document"))).toBe(false);
  expect(isBackground(fetched("cross-site", "no-cors", "empty"))).toBe(false);
});

test("a document is never taken for a resource", () => {
  expect(purposeOf(fetched("same-origin", "navigate", "empty"))).toBe("navigation");
  expect(purposeOf(fetched("cross-site", "no-cors", "embed"))).toBe("frame");
  expect(purposeOf({ "upgrade-insecure-requests": "1" })).toBe("navigation");
  expect(
    purposeOf({ ...fetched("same-origin", "cors", "empty"), accept: "text/html,application/xhtml+xml" }),
  ).toBe("resource");
});
