import { visit } from "jsonc-parser";
import { MOST_KEY_CHARACTERS } from "../schemas/rule.ts";
import { mediaTypeOf, multipartPieces, type Outgoing, textOf } from "./outgoing.ts";

/** One decoded value of a query, a body or a WebSocket message. */
export interface Field {
  /** As it was sent, like `users[]`. In JSON, the same as `key`. */
  readonly name: string;
  /** Dotted, and without positions in lists: `data[items][0][id]` is `data.items.id`. */
  readonly key: string;
  /** Of a file, its name. */
  readonly value: string;
  /** Of a file, or of a part that is not text: its bytes, or their digest. */
  readonly file?: { readonly content: Uint8Array; readonly bytes: number };
}

/**
 * - `fields`: the fields are all that it says.
 * - `opaque`: it is of a kind that has no fields, such as an image, XML or prose.
 * - `unreadable`: it may have fields, but is malformed, compressed or too long.
 */
export interface DecodedBody {
  readonly kind: "fields" | "opaque" | "unreadable";
  readonly fields: readonly Field[];
}

const MOST_DEPTH = 200;
const FORM = "application/x-www-form-urlencoded";
const JSON_TYPE = /[/+]json/i;
const JSON_SCALAR = /^\s*(["\d-]|true|false|null)/;
const UNREADABLE: DecodedBody = { kind: "unreadable", fields: [] };
const OPAQUE: DecodedBody = { kind: "opaque", fields: [] };

export function formFields(text: string): Field[] {
  const fields: Field[] = [];
  // The constructor would drop a leading "?", which servers take as part of the name.
  new URLSearchParams(`&${text}`).forEach((value, name) => fields.push({ name, key: keyOf(name), value }));
  return fields;
}

/** Every value of a JSON text, repeated keys included, or nothing if it is not JSON. */
export function jsonFields(text: string): Field[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const fields: Field[] = [];
  const parents: { key: string; fieldsBefore: number }[] = [];
  let key = "";
  const add = (value: string): void => void fields.push({ name: key, key, value });
  const stop = (): never => {
    throw new SyntaxError("It is not JSON, or is nested too deeply.");
  };
  const begin = (): void => {
    if (parents.push({ key, fieldsBefore: fields.length }) > MOST_DEPTH) stop();
  };
  const end = (): void => {
    const closed = parents.pop() ?? stop();
    key = closed.key;
    if (closed.fieldsBefore === fields.length && key !== "") add("");
  };
  try {
    visit(
      text,
      {
        onObjectBegin: begin,
        onArrayBegin: begin,
        onObjectEnd: end,
        onArrayEnd: end,
        onObjectProperty: (name) => {
          const parent = parents.at(-1)?.key ?? "";
          key = cut(parent === "" ? name : `${parent}.${name}`);
        },
        // A number is taken as it was written, because parsing would round a long one.
        onLiteralValue: (value: unknown, offset, length) =>
          add(typeof value === "string" ? value : text.slice(offset, offset + length)),
        onError: stop,
      },
      { disallowComments: true },
    );
    return fields;
  } catch {
    return undefined;
  }
}

/** Pass `undefined` for a body that was too long to read. */
export function decodeBody(request: Pick<Outgoing, "headers">, body: Uint8Array | undefined): DecodedBody {
  if (body?.length === 0) return { kind: "fields", fields: [] };
  const type = mediaTypeOf(request);
  if (body === undefined || type === undefined) return UNREADABLE;
  if (type.startsWith("multipart/")) return decodeMultipart(request, body);

  // Pages often send JSON under the wrong type, and some servers do not ask. Both readings count.
  const text = textOf(body);
  const json = text === undefined ? undefined : jsonFields(text);
  if (type.startsWith(FORM)) {
    const form = formFields(text ?? Buffer.from(body).toString());
    return { kind: "fields", fields: json ? [...json, ...form.filter(({ value }) => value !== "")] : form };
  }
  if (json) return { kind: "fields", fields: json };
  if (JSON_TYPE.test(type)) return text !== undefined && JSON_SCALAR.test(text) ? OPAQUE : UNREADABLE;
  const isForm = text !== undefined && /^[\w.%[\]-]{1,200}=/.test(text) && !text.includes("\n");
  return isForm ? { kind: "fields", fields: formFields(text) } : OPAQUE;
}

/** Whether servers look for fields in a body of this type, if they can read it. */
export function mayHaveFields({ headers }: Pick<Outgoing, "headers">): boolean {
  const type = String(headers?.["content-type"]);
  return /form-urlencoded|multipart\//i.test(type) || JSON_TYPE.test(type);
}

function decodeMultipart(request: Pick<Outgoing, "headers">, body: Uint8Array): DecodedBody {
  const pieces = multipartPieces(request, body) ?? [];
  // Servers differ on what they make of a preamble, an epilogue or a part that is not well-formed.
  if (pieces[0]?.length !== 0 || !/^--\s{0,8}$/.test(String(pieces.at(-1)))) return UNREADABLE;
  const parts = pieces.slice(1, -1).map(decodePart);
  const fields = parts.filter((part) => part !== undefined);
  return { kind: fields.length === parts.length ? "fields" : "unreadable", fields };
}

/** As browsers write a part's head. Its length is there only in the outline of a large body. */
const PART_HEAD =
  /^\r\ncontent-disposition: ?form-data; ?name=(?:"([^"\\\r\n]*)"|([^";\s]+))(?:; ?filename="([^"\r\n]*)")?(?:\r\ncontent-type:[^\r\n]*)?(?:\r\ncontent-length: ?(\d+))?$/i;

function decodePart(piece: Buffer): Field | undefined {
  const split = piece.indexOf("\r\n\r\n");
  const [, quoted, bare, file, length] = PART_HEAD.exec(piece.toString("utf8", 0, Math.max(0, split))) ?? [];
  const name = quoted ?? bare;
  if (name === undefined) return undefined;
  const content = piece.subarray(split + 4);
  const text = file === undefined ? textOf(content) : undefined;
  if (text !== undefined) return { name, key: keyOf(name), value: text };
  return {
    name,
    key: keyOf(name),
    value: file ?? "",
    file: { content, bytes: Number(length ?? content.length) },
  };
}

export function keyOf(name: string): string {
  const key = cut(name);
  return key.includes("[") ? key.replace(/\[\d*\]/g, "").replace(/\[([^[\]]*)\]/g, ".$1") : key;
}

function cut(key: string): string {
  return key.length > MOST_KEY_CHARACTERS ? `${key.slice(0, MOST_KEY_CHARACTERS)}…` : key;
}
