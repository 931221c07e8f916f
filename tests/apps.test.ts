import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { laneproof, SEEDED } from "./prover.harness.ts";

test.each([
  ["app-wordpress", 10],
  // A second application takes more time than CI has, so it is left to `npm run soak:tests`.
  ...(import.meta.env.MODE === "soak" ? [["app-django-admin", 9]] : []),
])("%s passes its proof, and its evidence has no credential", { timeout: 3_600_000 }, async (id, harms) => {
  const folder = mkdtempSync(join(tmpdir(), "laneproof-apps-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { code, stdout } = await laneproof(["prove", id, "--out", "run", ...SEEDED], folder);
  expect(stdout).toMatch(new RegExp(`${id} +pass +(\\d+)/\\1 +\\d+ +\\d+ +0 +0\\n`));
  expect(stdout).toMatch(new RegExp(`${id} +no +0 of ${harms} +0 of 6 +8 of 8 +\\d of 6 +\\d+\\n`));
  expect(stdout).toMatch(new RegExp(`${id} +yes +0 of ${harms} +0 of 6 +8 of 8 +6 of 6 +1\\n`));
  expect(code).toBe(0);
  expect((await laneproof(["verify", "run"], folder)).code).toBe(0);
  // The password, a session's cookie and an anti-forgery token, masked or not.
  expect(readFileSync(join(folder, "run", `${id}-proof.json`), "utf8")).not.toMatch(
    /Pw-[0-9a-f]{24}|admin(%7C|\|)\d{10}|(sessionid|nonce|csrf\w*token)=[\w<]/,
  );
});
