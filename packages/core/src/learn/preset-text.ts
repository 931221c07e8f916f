import { PRESET_FORMAT } from "../schemas/preset.ts";
import type { WrittenRule } from "../schemas/rule.ts";

export interface LearnedRule {
  readonly comments: readonly string[];
  readonly rule: WrittenRule;
}

interface Contents {
  readonly name: string;
  readonly origin: string;
  readonly rules: readonly LearnedRule[];
  readonly warnings: readonly string[];
}

const HEAD = [
  'Written by "laneproof learn". Review it, then use it with --preset FILE.',
  'A "read" rule lets its requests through a read-only lane, and a "chatter" rule spares them approval.',
  'A rule with "off": true is ignored: remove that line if you know the rule to be right.',
];

/** A preset as JSON with comments. U+FFFD is escaped, because `decodeText` takes it for an invalid byte. */
export function presetText({ name, origin, rules, warnings }: Contents): string {
  const ruleLines = rules.flatMap(({ comments, rule }, at) => [
    ...(at === 0 ? [] : [""]),
    ...comments.map(comment),
    "{",
    ...Object.entries(rule).map(
      ([key, value], place, all) => `  "${key}": ${inline(value)}${place < all.length - 1 ? "," : ""}`,
    ),
    at < rules.length - 1 ? "}," : "}",
  ]);
  return [
    ...[...HEAD, ...warnings.map((warning) => `Warning: ${warning}`)].map(comment),
    "{",
    `  "format": ${inline(PRESET_FORMAT)},`,
    `  "name": ${inline(name)},`,
    `  "description": ${inline(`Learned from ${origin}.`)},`,
    '  "rules": [',
    ...ruleLines.map((line) => line && `    ${line}`),
    "  ]",
    "}",
    "",
  ]
    .join("\n")
    .replaceAll("\ufffd", "\\ufffd");
}

/** No character is left that could end the line, or turn it around in an editor. */
function comment(text: string): string {
  return `// ${text.replace(/[\s\p{C}]+/gu, " ")}`;
}

function inline(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, " ");
}
