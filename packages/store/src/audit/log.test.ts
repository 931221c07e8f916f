import { appendFile, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openDevice } from "../device/device.ts";
import { AuditLog } from "./log.ts";
import { readAudit } from "./read.ts";

async function entriesIn(dir) {
  const found = [];
  for await (const { entry, hash } of readAudit(dir, await openDevice(dir))) found.push({ ...entry, hash });
  return found;
}

async function logOf(kinds, files = {}) {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(dir, name), text);
  const open = async () => AuditLog.open(dir, await openDevice(dir));
  const log = await open();
  await Promise.all(kinds.map((kind) => log.append({ kind, by: "person:alice" })));
  const entries = () => entriesIn(dir);
  const read = async () => (await entries()).map(({ kind }) => kind);
  return { log, open, read, entries, file: join(dir, "audit.log"), head: join(dir, "audit.head") };
}

test("entries come back in order, also after a restart, and none is in plaintext", async () => {
  const { open, read, file } = await logOf(["marker.one", "marker.two"]);
  await (await open()).append({ kind: "marker.three", by: "host" });
  expect(await read()).toEqual(["device.created", "marker.one", "marker.two", "marker.three"]);
  const text = await readFile(file, "utf8");
  for (const spelling of [
    text,
    ...text.split("\n").map((line) => Buffer.from(line.slice(3), "base64url").toString()),
  ])
    expect(spelling).not.toMatch(/marker|alice/);
});

test.each([
  [
    "edited",
    (lines) =>
      lines.with(
        1,
        lines[1].replace(/(?<=^.{30})./, (one) => (one === "A" ? "B" : "A")),
      ),
    "line 2",
  ],
  ["padded", (lines) => lines.with(1, lines[1].replace("\n", "=\n")), "line 2"],
  ["reordered", ([a, b, c, d]) => [a, c, b, d], "line 2"],
  ["missing its first line", (lines) => lines.slice(1), "line 1"],
  ["missing a middle line", (lines) => lines.toSpliced(2, 1), "line 3"],
  ["repeated", (lines) => [...lines, lines[3]], "line 5"],
  ["shortened", (lines) => lines.slice(0, -1), "shortened from 4 entries to 3"],
  ["emptied", () => [], "shortened from 4 entries to 0"],
])("a log that is %s fails", async (_how, change, message) => {
  const { read, file } = await logOf(["a", "b", "c"]);
  await writeFile(file, change((await readFile(file, "utf8")).split(/(?<=\n)/)).join(""));
  await expect(read()).rejects.toThrow(message);
});

test("a shortened log cannot be hidden by editing or removing its head, nor by a restart", async () => {
  const { log, open, read, file, head } = await logOf(["a"]);
  await writeFile(file, (await readFile(file, "utf8")).split(/(?<=\n)/)[0]);
  await expect(log.append({ kind: "b", by: "host" })).rejects.toThrow("this was not done");
  await expect(open()).rejects.toThrow("shortened");
  await writeFile(head, (await readFile(head, "utf8")).replace('"count":2', '"count":1'));
  await expect(read()).rejects.toThrow("was altered");
  await rm(head);
  await expect(read()).rejects.toThrow("is missing");
  await expect(open()).rejects.toThrow("is missing");
  await rm(file);
  await open();
  expect(await read()).toEqual(["audit.restarted"]);
});

test("after a crash, a whole line past the head is kept and a torn one is dropped", async () => {
  const { log, open, read, file, head } = await logOf([]);
  const before = await readFile(head);
  await log.append({ kind: "uncommitted", by: "host" });
  await writeFile(head, before);
  await appendFile(file, "v1.torn");
  await (await open()).append({ kind: "next", by: "host" });
  expect(await read()).toEqual(["device.created", "uncommitted", "next"]);
});

test("an entry whose commit fails is not in the log, and the next one is", async () => {
  const { log, read, head } = await logOf([]);
  await rm(head);
  await mkdir(head);
  await expect(log.append({ kind: "lost", by: "host" })).rejects.toThrow("this was not done");
  await rm(head, { recursive: true });
  await log.append({ kind: "next", by: "host" });
  expect(await read()).toEqual(["device.created", "next"]);
});

test("a write has its five stages under one parent", async () => {
  const { log } = await logOf([]);
  const paths = [];
  const under = (parent) => ({
    span: (name, _attributes, work) => (paths.push(parent + name), work(under(`${parent}${name} > `))),
  });
  await log.append({ kind: "a", by: "host" }, under(""));
  const stages = ["serialization", "encryption", "write", "fsync", "commit"];
  expect(paths).toEqual(["audit", ...stages.map((stage) => `audit > audit.${stage}`)]);
});

test("a pruned log says so, still verifies, and goes on across a crash", async () => {
  const { log, open, read, file } = await logOf(["a", "b", "c"]);
  await log.prune({ entries: 4, expiredThrough: 0 });
  expect(await read()).toEqual(["device.created", "a", "b", "c"]);
  await log.prune({ entries: 2, expiredThrough: 0 });
  await log.append({ kind: "d", by: "host" });
  await appendFile(file, "v1.torn");
  const next = await open();
  await next.append({ kind: "e", by: "host" });
  expect(await read()).toEqual(["device.created", "c", "audit.pruned", "d", "e"]);
  await next.prune({ entries: 100, expiredThrough: Infinity });
  expect(await read()).toEqual(["audit.pruned"]);
});

test("no entry that is written during a pruning is lost", async () => {
  const { log, read } = await logOf(["a", "b", "c", "d"]);
  const kinds = Array.from({ length: 20 }, (_, at) => `during-${at}`);
  const pruned = log.prune({ entries: 100, expiredThrough: Infinity });
  for (const kind of kinds) await log.append({ kind, by: "host" });
  await pruned;
  expect((await read()).filter((kind) => kind !== "audit.pruned")).toEqual(kinds);
});

test("nobody without the key can prune, and pruning does not hide an edit", async () => {
  const { log, open, read, file, head } = await logOf(["a", "b"]);
  const early = JSON.parse(await readFile(head, "utf8"));
  await log.append({ kind: "c", by: "host" });
  await log.prune({ entries: 3, expiredThrough: 0 });
  const [start, a, b, ...rest] = (await readFile(file, "utf8")).split(/(?<=\n)/);
  const forged = `start1.${early.count}.${early.bytes}.${early.hash}.${early.mac}\n`;
  for (const [lines, message] of [
    [[forged, ...rest], "what was pruned was altered"],
    [[start, b, ...rest], "line 2"],
    [[a, b, ...rest], "line 1"],
    [[start], "shortened"],
  ]) {
    await writeFile(file, lines.join(""));
    await expect(read()).rejects.toThrow(message);
    await expect(open()).rejects.toThrow("not intact");
  }
  await writeFile(file, [start, b, a, ...rest].join(""));
  await expect(log.prune({ entries: 1, expiredThrough: 0 })).rejects.toThrow("line 2");
});

const times = (count, kind) => Array.from({ length: count }, () => kind);

test("refusals push out no lane's entry, and neither pushes out a decision, however often the log is pruned", async () => {
  const decisions = ["policy.published", "actor.revoked", "effect.decided", "sessions.purge"];
  const { log, read } = await logOf(decisions);
  await log.append({ kind: "lane.holder", by: "actor:quiet" });
  const flood = async (kinds, by) => {
    for (let round = 0; round < 12; round++) {
      for (const kind of kinds) await log.append({ kind, by: by(round) });
      await log.prune({ entries: 10, expiredThrough: 0 });
    }
  };
  await flood(["call.refused", "call.refused-more"], (round) => (round % 2 ? "stranger" : `lease:${round}`));
  const kept = ["device.created", ...decisions, "lane.holder"];
  expect((await read()).slice(0, 6)).toEqual(kept);
  await flood(["lane.holder", "sessions.list"], () => "actor:busy");
  const after = await read();
  expect(after.slice(0, 6)).toEqual(kept);
  expect(after.length).toBeLessThanOrEqual(13);
  expect(after.at(-1)).toBe("audit.pruned");
});

test("in a log with gaps, every edit, removal or exchange of a line is noticed", async () => {
  const refusals = times(3, "call.refused");
  const { log, read, file } = await logOf(["a", ...refusals, "b", ...refusals, "c", "d", "call.refused"]);
  await log.prune({ entries: 5, expiredThrough: 0 });
  expect(await read()).toEqual(["device.created", "a", "b", "c", "d", "call.refused", "audit.pruned"]);
  const lines = (await readFile(file, "latin1")).split(/(?<=\n)/);
  for (const [at, line] of lines.entries()) {
    const edited = line.replace(/(?<=^.{5}[^\d]*)\d/, (digit) => String((Number(digit) + 1) % 10));
    const other = lines[(at + 1) % lines.length];
    for (const changed of [
      lines.toSpliced(at, 1),
      lines.toSpliced(at, 0, line),
      lines.with(at, edited),
      lines.with(at, other).with((at + 1) % lines.length, line),
    ]) {
      await writeFile(file, changed.join(""));
      await expect(read(), `line ${at}`).rejects.toThrow("not intact");
    }
  }
});

test("after any prunings and restarts the log verifies, and what stays has its position and hash", async () => {
  const kind = fc.constantFrom("policy.published", "lane.holder", "call.refused", "call.refused");
  const round = fc.record({
    kinds: fc.array(kind, { minLength: 3, maxLength: 6 }),
    keep: fc.integer({ min: 2, max: 9 }),
    expiredThrough: fc.nat(6),
  });
  const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 4 }), async (rounds) => {
    const { open, entries } = await logOf([]);
    for (const { kinds, keep, expiredThrough } of rounds) {
      const log = await open();
      for (const one of kinds) await log.append({ kind: one, by: "operator" });
      const before = await entries();
      await log.prune({ entries: keep, expiredThrough });
      await log.append({ kind: "last", by: "host" });
      const stayed = (await entries()).filter(({ position }) => position <= before.at(-1).position);
      expect(before).toEqual(expect.arrayContaining(stayed));
      expect(stayed.filter(({ position }) => position <= expiredThrough)).toEqual([]);
      expect(stayed.length).toBeLessThanOrEqual(keep + 2);
    }
  });
  await fc.assert(property, { seed: 15, numRuns: 5 });
});

test("a log that version 0.1.0 wrote and pruned verifies, and goes on", async () => {
  const files = JSON.parse(await readFile(new URL("released-log.harness.json", import.meta.url), "utf8"));
  const { log, read } = await logOf(["next"], files);
  expect(await read()).toEqual([
    "policy.published",
    ...times(2, "call.refused"),
    "lane.holder",
    "audit.pruned",
    "next",
  ]);
  await log.prune({ entries: 4, expiredThrough: 0 });
  expect(await read()).toEqual(["policy.published", "lane.holder", "audit.pruned", "next", "audit.pruned"]);
});

test("a first start that was killed before its first entry does not pass for a log that was begun anew", async () => {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  await openDevice(dir);
  const device = await openDevice(dir);
  await AuditLog.open(dir, device);
  expect((await entriesIn(dir))[0].kind).toBe("device.created");
});
