import { type Node, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Static, TSchema } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "./shape.ts";
import { decodeStrictUtf8, decodeText, lineAt } from "./text.ts";
import { looksLikeYaml } from "./yaml.ts";

export interface JsonFileRules {
  /** Default: 1 MiB. */
  readonly mostBytes?: number;
  /** Default: 32. */
  readonly mostDepth?: number;
  /** For files that programs write and sign: plain UTF-8 JSON only, so that every reader sees the same value. */
  readonly strict?: boolean;
}

/** A value takes far more memory than the two bytes that can spell it. */
const MOST_VALUES = 3_000_000;

const FIX_OF_FAULT: Readonly<Record<string, string>> = {
  CommaExpected: "add a comma",
  ColonExpected: "add a colon after the key",
  PropertyNameExpected: "write a key in double quotes",
  ValueExpected: "write a value",
  CloseBraceExpected: 'close the object with "}"',
  CloseBracketExpected: 'close the list with "]"',
  EndOfFileExpected: "remove what follows the value",
  UnexpectedEndOfString: "close the text with a double quote",
  UnexpectedEndOfComment: 'close the comment with "*/"',
  InvalidEscapeCharacter: "write each backslash as two",
  InvalidCommentToken: "remove the comment",
  InvalidSymbol: "put text in straight double quotes",
};

/**
 * Reads a JSON file as people save it: in an encoding that `decodeText` takes, with CRLF, comments and trailing
 * commas. Throws `INVALID`, with the line, for bad syntax, a duplicate key, or a value that does not fit
 * the schema. `what` names the file, as in "The scenario x.json".
 */
export function parseJsonFile<Schema extends TSchema>(
  schema: Schema,
  bytes: Uint8Array,
  what: string,
  { mostBytes = 2 ** 20, mostDepth = 32, strict = false }: JsonFileRules = {},
): Static<Schema> {
  if (bytes.length > mostBytes) {
    throw new LaneproofError("INVALID", `${what} is larger than ${mostBytes} bytes: make it smaller.`);
  }
  const text = strict ? decodeStrictUtf8(bytes, what) : decodeText(bytes, what);
  const value = parseText(text, what, strict, mostDepth);
  let tree: Node | undefined;
  const lineOf = (path: readonly string[]): number => {
    tree ??= parseTree(text, [], { allowTrailingComma: true });
    return lineAt(text, offsetOf(tree, path));
  };
  return parseShape(schema, value, what, lineOf, strict);
}

function parseText(text: string, what: string, strict: boolean, mostDepth: number): unknown {
  const refuse = (line: number, problem: string): never => {
    throw new LaneproofError("INVALID", `${what} is not valid: on line ${line + 1}, ${problem}.`);
  };
  const top: unknown[] = [];
  const open: object[] = [];
  let key = "";
  let values = 0;
  const add = (value: unknown, line: number): void => {
    if (++values > MOST_VALUES) refuse(line, `it has more than ${MOST_VALUES} values, so make it smaller`);
    const parent = open.at(-1) ?? top;
    if (Array.isArray(parent)) parent.push(value);
    // Plain assignment would let a key named "__proto__" slip past the schema.
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: object, line: number): void => {
    if (open.length >= mostDepth) refuse(line, `it nests deeper than ${mostDepth} levels, so flatten it`);
    add(container, line);
    open.push(container);
  };
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line) => begin({}, line),
      onArrayBegin: (_offset, _length, line) => begin([], line),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (name, _offset, _length, line) => {
        if (Object.hasOwn(open.at(-1) ?? top, name)) {
          refuse(line, `the key ${JSON.stringify(name.slice(0, 80))} is a duplicate, so keep only one`);
        }
        key = name;
      },
      onLiteralValue: (value: unknown, _offset, _length, line) => {
        if (value === Infinity || value === -Infinity) refuse(line, "a number is too large, so lower it");
        add(value, line);
      },
      onError: (code, offset, _length, line, column) => {
        if (!strict && looksLikeYaml(text)) throw isYaml(what);
        if (text.startsWith("#", offset))
          refuse(line, 'it has a "#" comment, so start the comment with "//"');
        if (text.startsWith("```", offset))
          refuse(line, "it has a Markdown fence, so remove each line of ```");
        const fix = FIX_OF_FAULT[printParseErrorCode(code)] ?? "correct what stands there";
        refuse(line, `it stops being JSON at column ${column + 1}, so ${fix}`);
      },
    },
    { allowTrailingComma: !strict, disallowComments: strict },
  );
  return top[0];
}

function isYaml(what: string): LaneproofError {
  return new LaneproofError(
    "INVALID",
    `${what} is YAML, and laneproof reads only JSON. Write it as JSON, which may have // comments: "npx js-yaml FILE" prints a YAML file as JSON.`,
  );
}

function offsetOf(tree: Node | undefined, path: readonly string[]): number {
  let node = tree;
  let offset = tree?.offset ?? 0;
  for (const part of path) {
    const member =
      node?.type === "array"
        ? node.children?.[Number(part)]
        : node?.children?.find((property) => property.children?.[0]?.value === part);
    offset = member?.offset ?? offset;
    node = member?.type === "property" ? member.children?.[1] : member;
  }
  return offset;
}
