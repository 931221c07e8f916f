import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { keyId, publicPem, readPublicKey } from "./keys.ts";

const { publicKey } = generateKeyPairSync("ed25519");
const PEM = publicPem(publicKey);

function read(content) {
  const folder = mkdtempSync(join(tmpdir(), "keys-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "key.pub"), content);
  return readPublicKey(join(folder, "key.pub"));
}

test.each([
  ["UTF-8", PEM],
  ["UTF-8 with a BOM and CRLF", `\ufeff${PEM.replaceAll("\n", "\r\n")}`],
  ["UTF-16LE with a BOM", Buffer.from(`\ufeff${PEM}`, "utf16le")],
  ["UTF-16BE with a BOM", Buffer.from(`\ufeff${PEM}`, "utf16le").swap16()],
])("a key that was saved as %s is read", async (_, content) => {
  expect(keyId(await read(content))).toBe(keyId(publicKey));
});

test.each([
  ["UTF-16 without a BOM", Buffer.from(PEM, "utf16le")],
  ["DER", publicKey.export({ type: "spki", format: "der" })],
])("a key in %s is refused with the encodings that are read", async (_, content) => {
  await expect(read(content)).rejects.toThrow(/key\.pub is not a PEM key in UTF-8, or in UTF-16 with a BOM/);
});
