import { createCipheriv, randomBytes } from "node:crypto";
import { appendFile, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { matchesEntry } from "@laneproof/core";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openDevice } from "../device/device.ts";
import { fillAudit } from "../device/fill-audit.ts";
import { AuditLog } from "./log.ts";
import { readAudit } from "./read.ts";
import { skim } from "./skim.ts";

const NOTES = ['Say "No"', "ÄRGER \\ 日本語", "two\nlines", "x".repeat(900)];
const eventAt = (at) => ({
  at: new Date(at * 1000).toISOString(),
  kind: at % 3 === 0 ? "policy.drafted" : "call.refused",
  by: at % 50 === 0 ? "person:alice" : "person:malice",
  details: { lane: `lane-${at}.`, note: NOTES[at % 4] },
});

/** A log of several stretches. */
async function logOf(count = 1200) {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  await fillAudit(dir, count, eventAt);
  const device = await openDevice(dir);
  return { dir, device, log: await AuditLog.open(dir, device), file: join(dir, "audit.log") };
}

test("skimming gives what AES-256-GCM sealed, at any length", () => {
  const key = randomBytes(32);
  const seal = (text) => {
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(randomBytes(8));
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString(
      "base64url",
    );
  };
  const texts = fc.array(fc.string({ unit: "grapheme", maxLength: 80, size: "max" }));
  fc.assert(
    fc.property(texts, (all) => {
      expect(skim(key, all.map(seal))).toEqual(all);
    }),
  );
  expect(skim(key, ["", seal("y".repeat(5000)), ""])).toEqual(["", "y".repeat(5000), ""]);
});

test("the pages of a search hold each match once, also after pruning has left gaps", async () => {
  const { dir, device, log } = await logOf();
  const filters = [
    {},
    { kind: "policy." },
    { by: "Alice" },
    { q: "lane-8." },
    { q: '"no" drafted' },
    { q: "ärger \\ 本" },
    { since: 1_000_000, until: 1_150_000 },
  ];
  for (const pruned of [false, true]) {
    if (pruned) await log.prune({ entries: 900, expiredThrough: 5 });
    const all = [];
    for await (const { entry } of readAudit(dir, device)) all.push(entry);
    expect(all.length < 1000).toBe(pruned);
    for (const filter of filters) {
      const found = [];
      let page;
      do {
        page = await log.search({ ...filter, before: page?.next, limit: 300 });
        found.unshift(...page.entries);
      } while (page.next !== undefined);
      expect(found).toEqual(all.filter((entry) => matchesEntry(entry, filter)));
      expect(pruned || found.length > 0).toBe(true);
      expect(page.checked).toMatchObject({ entries: all.length, through: all.at(-1).position });
    }
  }
});

const flipped = (line) => line.replace(/(?<=^.{30})./, (one) => (one === "A" ? "B" : "A"));

test.each([
  ["an old entry is edited", (lines) => lines.with(1, flipped(lines[1])), "line 2 was edited"],
  ["two are swapped", (lines) => lines.with(700, lines[701]).with(701, lines[700]), "line 701 was edited"],
  ["one is removed", (lines) => lines.toSpliced(3, 1), "line 4 was edited"],
  ["the end is cut off", (lines) => lines.slice(0, -1), "shortened from 1201 entries to 1200"],
  ["a line is added", (lines) => [...lines, lines[0]], "line 1202 was edited"],
  ["half a line is added", (lines) => [...lines, "v1."], "line 1202 was edited"],
])(
  "a log that was checked before gives no page once %s, until that is undone",
  async (_, damage, message) => {
    const { log, file } = await logOf();
    const whole = await readFile(file, "latin1");
    const { entries } = await log.search({ limit: 1 });
    await writeFile(file, damage(whole.split(/(?<=\n)/)).join(""));
    await expect(log.search({ limit: 1 })).rejects.toThrow(message);
    await writeFile(file, whole);
    expect((await log.search({ limit: 1 })).entries).toEqual(entries);
  },
);

test("a running host notices an older copy of both files, and a line that it did not write", async () => {
  const { dir, log, file } = await logOf(2);
  const files = [file, join(dir, "audit.head")];
  const copy = () => Promise.all(files.map((name) => readFile(name)));
  const [older] = [await copy(), await log.append(eventAt(3))];
  const newer = await copy();
  await Promise.all(files.map((name, at) => writeFile(name, older[at])));
  await expect(log.search({ limit: 1 })).rejects.toThrow("not the one that this host wrote last");
  await appendFile(file, newer[0].subarray(older[0].length));
  await fillAudit(dir, 1, eventAt);
  await writeFile(files[1], newer[1]);
  await expect(log.search({ limit: 1 })).rejects.toThrow("lines that this host did not write");
});

test("a search beside writes sees a whole log", async () => {
  const { log } = await logOf(2);
  const pages = await Promise.all(
    [3, 4, 5].map(async (at) => (await Promise.all([log.append(eventAt(at)), log.search({ limit: 9 })]))[1]),
  );
  for (const { entries, checked } of pages) expect(entries).toHaveLength(checked.through);
});
