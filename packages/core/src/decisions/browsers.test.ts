import { expect, test } from "vitest";
import { problemWithVersion, riskToSlot } from "./browsers.ts";

test.each([
  ["Chrome/150.0.7871.100", true, undefined],
  ["Edg/156.0.4100.2", true, undefined],
  ["Chrome/1000.0.0.0", true, undefined],
  ["Another browser", true, undefined],
  ["Chrome/149.0.7800.1", true, "too old: laneproof needs version 150"],
  ["Edg/99.0.1150.30", false, "too old"],
  ["HeadlessChrome/120.0.0.0", false, "too old"],
  ["HeadlessChrome/156.0.8078.159", true, "headless shell"],
  ["Another browser", false, "lacks a part of the DevTools protocol"],
])("the version %s (complete: %s) has the problem %s", (version, complete, cause) => {
  expect(problemWithVersion(version, complete)?.cause).toEqual(cause && expect.stringContaining(cause));
});

const browser = (version, executable = "/usr/bin/chromium") => ({ version, executable });

test.each([
  [undefined, true, undefined],
  [browser("Chrome/155.0.1.9"), false, undefined],
  [browser("Chrome/150.0.1.1", "/opt/chrome"), true, undefined],
  [browser("Chrome/156.0.1.1"), false, "is older"],
  [browser("Edg/155.0.1.1", "/opt/edge"), false, "is another kind"],
  [{ major: 155 }, false, undefined],
  [{ major: Number.NaN }, false, undefined],
  [{ major: 156 }, false, "is older"],
  [{ major: 155 }, true, "is a fallback"],
])(
  "a slot last used with %j is at risk in Chrome 155 (a fallback: %s) if that %s",
  (last, isFallback, risk) => {
    const next = browser("Chrome/155.0.1.1");
    expect(riskToSlot({ last, next, isFallback })).toEqual(risk && expect.stringContaining(risk));
  },
);
