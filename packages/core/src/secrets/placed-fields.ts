import { visit } from "jsonc-parser";
import { formFields } from "../request/fields.ts";
import { headerOf, mediaTypeOf, multipartPieces } from "../request/outgoing.ts";
import type { ParsedRequest } from "../request/parse.ts";

/** A field of a body, with the bytes that its value takes. */
export interface PlacedField {
  /** In JSON it is dotted, with `[]` for a position in a list. */
  readonly name: string;
  readonly value: string;
  readonly start: number;
  readonly end: number;
  readonly encoding: "form" | "part" | "json" | "number";
}

/** Under another character set, a server reads other names, and garbles an echo past recognition. */
const PLAIN_TYPE = /^[\w./+-]+(\s*;\s*(charset="?utf-?8"?|boundary="?[\w'+.=-]+"?))*$/i;
/** A part's own length could make a server cut the value short, and echo a piece of it. */
const ODD_PART = /charset\*?\s*=(?!\s*"?utf-?8\b)|\ncontent-length:/i;

/** The fields of a body that every server reads alike and that holds no file. Nothing for any other body. */
export function placedFields(request: ParsedRequest): PlacedField[] | undefined {
  const { bytes, body } = request;
  if (bytes === undefined || body.kind !== "fields" || body.fields.some(({ file }) => file)) return undefined;
  if (!PLAIN_TYPE.test(headerOf(request, "content-type"))) return undefined;
  const type = mediaTypeOf(request) ?? "";
  // In Latin-1 a position in the text is a position in the bytes.
  const text = Buffer.from(bytes).toString("latin1");
  const isJson = /^\s*[{[]/.test(text);
  if (type === "multipart/form-data") return ODD_PART.test(text) ? undefined : inParts(request, bytes);
  if (type === "application/x-www-form-urlencoded") return isJson ? undefined : inForm(text);
  return isJson && /^(application\/([\w.-]+\+)?json|text\/plain)$/.test(type) ? inJson(text) : undefined;
}

/** The body with each value in its field's place, and every other byte as it was. */
export function filledBody(
  body: Uint8Array,
  fillings: readonly { readonly field: PlacedField; readonly value: string }[],
): Buffer {
  const pieces: Uint8Array[] = [];
  let from = 0;
  for (const { field, value } of fillings.toSorted((a, b) => a.field.start - b.field.start)) {
    pieces.push(body.subarray(from, field.start), Buffer.from(ENCODERS[field.encoding](value)));
    from = field.end;
  }
  return Buffer.concat([...pieces, body.subarray(from)]);
}

const ENCODERS: Readonly<Record<PlacedField["encoding"], (value: string) => string>> = {
  form: (value) => String(new URLSearchParams([["", value]])).slice(1),
  part: (value) => value,
  json: (value) => JSON.stringify(value),
  number: (value) => String(Number(value)),
};

function inForm(text: string): PlacedField[] {
  return [...text.matchAll(/[^&]+/g)].flatMap(({ 0: pair, index }) =>
    formFields(utf8(pair)).map(({ name, value }) => ({
      name,
      value,
      start: index + pair.indexOf("=") + 1,
      end: index + pair.length,
      encoding: "form" as const,
    })),
  );
}

function inParts(request: ParsedRequest, bytes: Uint8Array): PlacedField[] {
  const [preamble, ...parts] = multipartPieces(request, bytes) ?? [];
  return request.body.fields.map(({ name, value }, at) => {
    const part = parts[at] ?? Buffer.alloc(0);
    // The pieces are views of one buffer, which has a line break before the body.
    const offset = part.byteOffset - (preamble?.byteOffset ?? 0) - 2;
    const start = offset + part.indexOf("\r\n\r\n") + 4;
    return { name, value, start, end: offset + part.length, encoding: "part" };
  });
}

function inJson(text: string): PlacedField[] {
  const fields: PlacedField[] = [];
  visit(text, {
    onLiteralValue: (value: unknown, start, length, _line, _column, path) => {
      const steps = path().map((step) => (typeof step === "number" ? "[]" : step.slice(0, 200)));
      const raw = text.slice(start, start + length);
      fields.push({
        name: utf8(steps.join(".")),
        value: typeof value === "string" ? (JSON.parse(utf8(raw)) as string) : value === null ? "" : raw,
        start,
        end: start + length,
        encoding: typeof value === "string" ? "json" : "number",
      });
    },
  });
  return fields;
}

function utf8(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}
