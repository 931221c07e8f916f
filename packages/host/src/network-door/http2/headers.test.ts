import fc from "fast-check";
import hpack from "hpack.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { FrameSplitter } from "./frames.ts";
import { checkFields, HeaderDecoder, headOf, TABLE_BYTES } from "./headers.ts";
import { block, frame } from "./raw-server.harness.ts";
import { BadAnswer } from "../connection/server-connection.ts";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
const bytes = fc.uint8Array({ maxLength: 150, size: "max" }).map((array) => Buffer.from(array));
const OK = [":status", "200"];

test("the responses of RFC 7541, C.6 decode, with their evictions", () => {
  const decoder = new HeaderDecoder();
  const common = (second) => [
    ["cache-control", "private"],
    ["date", `Mon, 21 Oct 2013 20:13:${second} GMT`],
    ["location", "https://www.example.com"],
  ];
  const tableOf256 = "3fe101";
  const blocks = [
    `${tableOf256} 4882 6402 5885 aec3 771a 4b61 96d0 7abe 9410 54d4 44a8 2005 9504 0b81 66e0 82a6 2d1b ff6e 919d 29ad 1718 63c7 8f0b 97c8 e9ae 82ae 43d3`,
    "4883 640e ffc1 c0bf",
    "88c1 6196 d07a be94 1054 d444 a820 0595 040b 8166 e084 a62d 1bff c05a 839b d9ab 77ad 94e7 821d d7f2 e6c7 b335 dfdf cd5b 3960 d5af 2708 7f36 72c1 ab27 0fb5 291f 9587 3160 65c0 03ed 4ee5 b106 3d50 07",
  ];
  expect(blocks.map((text) => decoder.decode(hex(text)))).toEqual([
    [[":status", "302"], ...common(21)],
    [[":status", "307"], ...common(21)],
    [
      OK,
      ...common(22),
      ["content-encoding", "gzip"],
      ["set-cookie", "foo=ASDJKHQKBZXOQWEOPIUAXQWEOIU; max-age=3600; version=1"],
    ],
  ]);
  expect(() => decoder.decode(hex("c1"))).toThrow(BadAnswer);
});

test("any bytes come back as they were sent, plain or compressed, block after block", () => {
  const text = bytes.map((found) => found.toString("latin1"));
  const name = fc.oneof(fc.constantFrom("etag", "x-a"), text);
  const lines = fc.array(fc.tuple(name, fc.oneof(fc.constantFrom("", "again"), text)), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(lines), (blocks) => {
      const [compressor, decoder] = [
        hpack.compressor.create({ table: { maxSize: 4096 } }),
        new HeaderDecoder(),
      ];
      for (const sent of blocks) {
        compressor.write(sent.map(([name, value]) => ({ name, value })));
        expect(decoder.decode(compressor.read())).toEqual(sent);
        expect(decoder.decode(block(sent))).toEqual(sent);
      }
    }),
    { numRuns: 15 },
  );
});

test("an empty value calls nothing that Node warns of", () => {
  const called = vi.spyOn(globalThis, "Buffer");
  onTestFinished(() => called.mockRestore());
  expect(new HeaderDecoder().decode(hex("00 01 61 00"))).toEqual([["a", ""]]);
  expect(called).not.toHaveBeenCalled();
});

test.each([
  ["index 0", "80"],
  ["an index past the table", "ff7f"],
  ["a number that is cut short", "ff80"],
  ["a number of more than 32 bits", "ffffffffffff01"],
  ["a value that is cut short", "0001610561"],
  ["padding that is not all ones", "00016181 18"],
  ["a byte of padding", "00016182 1fff"],
  ["the end mark in a value", "00016184 ffffffff"],
  ["a table over the size offered", "3fe2ff03"],
  ["a late change of size", "8820"],
  ["three changes of size", "202020"],
])("a block with %s is refused", (_what, text) => {
  expect(() => new HeaderDecoder().decode(hex(text))).toThrow(BadAnswer);
});

test("a small block that stands for 15 GB is refused without being spelled out", () => {
  const entry = block([["x", "a".repeat(TABLE_BYTES - 100)]]).fill(0x40, 0, 1);
  const fields = new HeaderDecoder().decode(Buffer.concat([entry, Buffer.alloc(230_000, 0xbe)]));
  expect(() => checkFields(fields)).toThrow("over 256 KiB");
});

test("frames are the same however their bytes are cut up", () => {
  fc.assert(
    fc.property(fc.array(bytes), fc.integer({ min: 1, max: 400 }), (payloads, step) => {
      const all = Buffer.concat(payloads.map((payload, id) => frame(0, 1, id, payload)));
      const [splitter, found] = [new FrameSplitter(), []];
      for (let at = 0; at < all.length; at += step) found.push(...splitter.feed(all.subarray(at, at + step)));
      expect(found).toEqual(payloads.map((payload, id) => ({ type: 0, flags: 1, id, payload })));
    }),
    { numRuns: 30 },
  );
});

const read = (fields) => (checkFields(fields), headOf(fields));

test.each([
  ...["a\0b", "a\rb", "a\nb", "a\x01", "a\x7f"].map((value) => [[OK, ["x", value]]]),
  ...["X", "", "x a", "x:a", "x\xe9", "x(a", ":", "::a"].map((name) => [[OK, [name, "1"]]]),
  ...["", "200 OK", " 200", "2e2", "20", "1000", "101"].map((status) => [[[":status", status]]]),
  [[]],
  [[OK, OK]],
  [[["x", "1"], OK]],
  [[OK, ["transfer-encoding", "identity"]]],
  [[OK, ["location", "/a"], ["location", "/b"]]],
])("the head %j is refused", (fields) => {
  expect(() => read(fields)).toThrow(BadAnswer);
});

test("odd statuses, unknown pseudo-headers and heads up to 256 KiB are read as Chromium reads them", () => {
  const statuses = ["0200", "+404", "999"].map((text) =>
    read([
      [":foo", "1"],
      [":status", text],
    ]),
  );
  expect(statuses).toEqual([200, 200, 999].map((status) => ({ status, headers: [] })));
  expect(read([OK, ["x", "a".repeat(262_069)]]).status).toBe(200);
  expect(() => read([OK, ["x", "a".repeat(262_070)]])).toThrow(BadAnswer);
});
