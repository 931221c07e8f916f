import fc from "fast-check";
import { Type } from "typebox";
import { expect, test } from "vitest";
import { LaneproofError } from "../errors/error.ts";
import { parseJsonFile } from "./json-file.ts";

const Schema = Type.Object(
  { name: Type.String(), allow: Type.Optional(Type.Array(Type.String())) },
  { additionalProperties: false },
);
const read = (content, rules = {}) => parseJsonFile(Schema, Buffer.from(content), "The file", rules);
const CLEAN = '{\n"name": "Zoë // 🚦",\n"allow": ["a"]\n}\n';
const SAVED = {
  "a BOM": `\ufeff${CLEAN}`,
  "UTF-16LE with a BOM": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
  "UTF-16BE with a BOM": Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16(),
  comments: `// one\n${CLEAN} /* two */`,
  "trailing commas": CLEAN.replace('"a"]', '"a",],'),
};

test.each(Object.entries(SAVED))(
  "a file with %s reads as a clean one, unless it must be strict",
  (_, saved) => {
    expect(read(saved)).toEqual(JSON.parse(CLEAN));
    expect(() => read(saved, { strict: true })).toThrow(LaneproofError);
  },
);

test.each([
  ['{\r\n"name": "a",\r\n"name": "b"}', 'on line 3, the key "name" is a duplicate'],
  ['{"name": "a",\r\n\r\n"alow":\n[]}', 'on line 3, "alow" is not a known field, so write "allow"'],
  ['{"name": "a", "allow": [\n"a",\n1]}', 'on line 3, "allow[1]" must be a string'],
  ['{"name": "a",\n"__proto__": {}}', 'on line 2, "__proto__" is not a known field'],
  ['{"name": "a"\n"allow": []}', "on line 2, it stops being JSON at column 1, so add a comma"],
  ['{"name": "C:\\Users"}', "write each backslash as two"],
  [`\`\`\`json\n${CLEAN}`, "on line 1, it has a Markdown fence"],
  ["", "on line 1, it stops being JSON at column 1, so write a value"],
  ["[".repeat(100_000), "nests deeper than 32 levels"],
  [" ".repeat(2 ** 20 + 1), "larger than 1048576 bytes"],
  [Buffer.from('{\n"name": "Zoë"}', "latin1"), /on line 2, .* Windows-1252 .* save it as UTF-8/],
  [Buffer.from('\ufeff{"name": "\ud83d"}', "utf16le"), "bytes of another encoding"],
  [Buffer.from(CLEAN, "utf16le"), "UTF-16 without a BOM"],
  [Buffer.from(CLEAN, "utf16le").swap16(), "UTF-16 without a BOM"],
])("a fault is named with its place and its fix (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("a strict file may hold U+FFFD, and no invalid bytes", () => {
  expect(read('{"name": "\ufffd"}', { strict: true })).toEqual({ name: "\ufffd" });
  expect(() => read(Buffer.from('{"name": "ë"}', "latin1"), { strict: true })).toThrow("save it as UTF-8");
});

test("any JSON reads as JSON.parse reads it", () => {
  fc.assert(
    fc.property(fc.json({ maxDepth: 5, stringUnit: "binary" }), (text) => {
      const bytes = Buffer.from(text.replaceAll("\ufffd", "\\ufffd"));
      expect(parseJsonFile(Type.Unknown(), bytes, "It")).toEqual(JSON.parse(text));
    }),
    { seed: 1 },
  );
});

test.each([
  "name: a",
  "# A lane\r\n\r\nname: a\r\nallow:\r\n  - https://a.example\r\n",
  "allow: [a, b]\nrules:\n- { effect: deny }",
  "allow:\n- a",
  '---\n{"name": "a"}',
  "%YAML 1.2\n---\nname: a",
  "- a\n- b",
  "  $schema: x\r  name: a",
  "'name': 'a'",
  '"name": "a"\n"allow":\n  - "a"',
  'allow: [\n  "a",\n]\nname: a',
  Buffer.from("\ufeffname: a", "utf16le"),
])("YAML is told that it is YAML (%#)", (content) => {
  expect(() => read(content)).toThrow(/^The file is YAML, .* "npx js-yaml FILE"/);
});

test.each([
  ["{ name: a }", "double quotes"],
  ["{\n  name: 'a'\n}", "double quotes"],
  ['"name": "a",\n"allow": []\n}', "remove what follows"],
  ['"name": "a",\n"allow": []', "remove what follows"],
  ['"name": "a"', "remove what follows"],
  ['name: "a",\nallow: []\n}', "double quotes"],
  ['Config:\n{\n"name": "a"\n}', "double quotes"],
  ['# A lane\n{"name": "a"}', 'start the comment with "//"'],
  ['{"name": "a",\n"allow":\n- a\n}', "stops being JSON"],
  ['name = "a"', "stops being JSON"],
  ["https://a.example", "stops being JSON"],
])("broken JSON such as %j is not called YAML", (content, fix) => {
  expect(() => read(content)).toThrow(fix);
});
