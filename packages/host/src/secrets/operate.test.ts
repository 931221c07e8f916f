import { copyFile, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { oneTimeCode } from "./one-time-code.ts";
import { addSecret, listSecrets, removeSecret } from "./operate.ts";

const stateDir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(stateDir, { recursive: true, force: true }));
const url = "https://shop.example/login";

test("a secret is sealed under its own name, with no host", async () => {
  await addSecret(stateDir, { name: "Shop", url, value: "Zebra7-Quilt" });
  const file = (name) => join(stateDir, "secrets", `${name}.secret`);
  expect(await readFile(file("shop"), "latin1")).not.toMatch(/Zebra7|shop/);
  await copyFile(file("shop"), file("copy"));
  expect(await listSecrets(stateDir)).toMatchObject({
    secrets: [{ name: "shop", address: url, placeholder: "lp-secret-shop" }],
    problems: [expect.stringContaining('"copy" is damaged')],
  });
  removeSecret(stateDir, "copy");
  expect(() => removeSecret(stateDir, "copy")).toThrow(/no secret "copy"/);
});

test.each([
  ["console.log('Zebra7'); console.error('Zebra7'); process.exit(3)", /ended with status 3/],
  ["console.log('Zebra7'); setInterval(() => 0, 1000)", /did not end within 50 ms/, 50],
  ["console.log('Zebra7'.repeat(20_000))", /more than 64 KiB/],
  ["", /printed no first line/],
])("a command's failure is told without its output: %s", async (script, told, timeoutMs = 60_000) => {
  const command = [process.execPath, "-e", `${script};`];
  const error = await addSecret(stateDir, { name: "a", url, command, timeoutMs }).catch((thrown) => thrown);
  expect(error.message).toMatch(told);
  expect(error.message).not.toContain("Zebra7");
});

test("codes are those of RFC 6238, from a seed as people copy it", async () => {
  const now = vi.spyOn(Date, "now").mockReturnValue(1_111_111_109_000);
  onTestFinished(() => now.mockRestore());
  const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
  expect(await oneTimeCode(seed.toLowerCase().replace(/..../g, "$& "), false)).toBe("081804");
  expect(await oneTimeCode(`otpauth://totp/Shop:ada?secret=${seed}&digits=8`, false)).toBe("07081804");
  expect(await oneTimeCode("123456", true)).toBe("123456");
  for (const wrong of ["234567", "not-a-seed-1890!", `otpauth://hotp/a?secret=${seed}&counter=1`])
    await expect(oneTimeCode(wrong, false)).rejects.toThrow(/no seed/);
});
