import { generalised } from "./action.ts";
import type { Field } from "./fields.ts";
import type { ParsedRequest } from "./parse.ts";
import { placeOf, readPath } from "./spelling.ts";
import { isClockReading, isOneTime, looksRandom, namesRecord } from "./vocabulary.ts";

/**
 * What a request says, as bytes to take keyed digests of. The key must survive a restart, and must be secret,
 * or a stored digest would let anybody test guesses of a password.
 */
export interface Content {
  /** Everything but the values that are known to be one-time. */
  readonly exact: Uint8Array;
  /** Also without what may be one-time, if it has any such value. */
  readonly loose: Uint8Array | undefined;
}

const WRITING = /(^|[._])(title|subject|content|body|text|message|comment|description)$/i;
/** Past this many, fields are compared in the order in which they were sent. */
const MOST_SORTED = 1000;

/** `hidden` names the hidden inputs of the form that was submitted, which the server may fill anew at each load. */
export function contentOf(request: ParsedRequest, hidden: readonly string[] = []): Content {
  const { url, method, query, body, unparsed } = request;
  const oneTime = new Map<string, boolean>();
  const lasts = ({ name, value }: Field): boolean => {
    const known = oneTime.get(name) ?? isOneTime(name, value, false);
    oneTime.set(name, known);
    return !known;
  };
  const said = [
    ...query.filter(({ name, value }) => !isOneTime(name, value, true)),
    ...body.fields.filter(lasts),
  ];
  const fields =
    said.length > MOST_SORTED ? said : said.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  const bytesOf = (place: string, counted: readonly Field[]): Uint8Array =>
    serialised(`${method} ${place}`, counted, unparsed);

  // Text that is written again goes to a new draft, whose id is in the path and often in the body too.
  const isWriting = fields.some(({ key, value }) => value !== "" && WRITING.test(key));
  const ids = new Set(
    isWriting ? readPath(url.pathname).resolved.filter((one) => generalised(one) !== one) : [],
  );
  const inForm = new Set(hidden);
  const mayBeOneTime = ({ name, value, file }: Field): boolean =>
    ids.has(value) ||
    (file === undefined &&
      (inForm.has(name) || looksRandom(value) || isClockReading(value)) &&
      !namesRecord(name));
  const rest = fields.filter((field) => !mayBeOneTime(field));
  const place = `${placeOf(url)} ${url.pathname.replace(/[^A-Z]+/g, "")}`;
  return {
    exact: bytesOf(place, fields),
    loose:
      rest.length === fields.length && ids.size === 0
        ? undefined
        : bytesOf(ids.size === 0 ? `${place} ${request.action.text}` : request.action.text, rest),
  };
}

/** The lengths keep one value's bytes from passing for another's. A name is spelled out only once. */
function serialised(head: string, fields: readonly Field[], unparsed: Uint8Array | undefined): Uint8Array {
  const numbers = new Map<string, number>();
  const lines = fields.map(({ name, value, file }) => {
    const known = numbers.get(name);
    if (known === undefined) numbers.set(name, numbers.size);
    return `${known ?? JSON.stringify(name)} ${file?.content.length ?? ""} ${value.length} ${value}`;
  });
  const files = fields.flatMap(({ file }) => file?.content ?? []);
  return Buffer.concat([
    Buffer.from(`${head}\n${lines.join("\n")}\n\n`),
    ...files,
    unparsed ?? Buffer.alloc(0),
  ]);
}
