import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const MAIN = join(import.meta.dirname, "../dist/main.js");
const bench = (...args) => promisify(execFile)(process.execPath, [MAIN, ...args]);

// The benchmark fails unless the receiver confirms each measure's work. No speed is asserted.
test("the benchmark runs", { timeout: 300_000 }, async () => {
  const { rows } = JSON.parse((await bench("--quick", "--json", "evaluate", "post", "judge")).stdout);
  expect([...new Set(rows.map(({ measure }) => measure))]).toEqual(["evaluate", "post", "judge"]);
  for (const row of rows)
    expect(row).toMatchObject({ ours: { median: expect.any(Number) }, peer: { median: expect.any(Number) } });
});

test.runIf(process.platform === "linux" && import.meta.env.MODE === "soak")(
  "a profile names each side's processes",
  async () => {
    const { profile } = JSON.parse((await bench("--quick", "--json", "--profile", "evaluate")).stdout);
    const ms = { "host or relay": expect.any(Number), renderers: expect.any(Number) };
    expect(profile).toMatchObject(
      ["ours", "bare", "relayed", "direct"].map((side) => ({ measure: "evaluate", side, ms })),
    );
    expect(profile[0].ms["clients and receiver"]).toBeGreaterThan(0);
  },
);

test("a measure that does not exist is bad usage", async () => {
  await expect(bench("opne")).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining("open|open-steady"),
  });
});
