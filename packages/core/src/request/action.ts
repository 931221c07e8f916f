import type { Field } from "./fields.ts";
import { originOf } from "./origin.ts";
import { headerOf, type Outgoing } from "./outgoing.ts";
import { holdsToken, tokensAmong } from "./path-tokens.ts";
import { joinPath, readPath } from "./spelling.ts";
import { looksRandom, namesSelector } from "./vocabulary.ts";

/** Which change a request asks for. It holds no id and no secret, so it can be stored and shown. */
export interface Action {
  /** The real method, the origin, the path with its ids as `:id`, and the fields that select the operation. */
  readonly text: string;
  /** The last segment of the path, and the selectors' values: what the site calls it. */
  readonly names: readonly string[];
  /** The same with their capitals, which part the words of a name like `deleteUser`. */
  readonly spelled: readonly string[];
}

const MOST_SELECTORS = 8;
const MOST_SEGMENTS = 30;
export const SELECTING_HEADERS = ["x-amz-target", "soapaction"];
/** These fields often hold free text or a payment method. They select only with a value like `article.save`. */
const AMBIGUOUS = /^(task|command|method)$/;
/** A submit button whose name holds the operation, like `do[save]`. */
export const BUTTON = /^(do|fn|op|cmd)\[([a-z_]{1,30})\]/;
const IN_MESSAGES = /^(type|event|method|header\.msg_type)$/;

export function actionOf(
  request: Outgoing,
  method: string,
  fields: readonly Field[],
  isMessage: boolean,
): Action {
  const { url } = request;
  const path = generalisedPath(readPath(url.pathname).resolved.slice(0, MOST_SEGMENTS));
  const selecting = selectorTest(fields, isMessage);
  const selectors = new Map<string, string>();
  const add = (name: string, value: string): void =>
    void selectors.set(`${name}=${value.toLowerCase()}`, value);
  for (const field of fields) {
    if (selectors.size >= MOST_SELECTORS) break;
    if (selecting(field) && !/^(|-1)$/.test(field.value))
      add(field.key.toLowerCase(), spelledValue(field.value));
    const [, name, word] = BUTTON.exec(field.name) ?? [];
    if (name !== undefined && word !== undefined) add(name, word);
  }
  for (const name of SELECTING_HEADERS) {
    const value = headerOf(request, name).replaceAll('"', "");
    if (value !== "") add(name, spelledValue(value.slice(value.lastIndexOf("/") + 1)));
  }
  // Next.js names a server action by a hash, which is public and the same for every user.
  const [hash] = /^[0-9a-f]{12}/.exec(headerOf(request, "next-action")) ?? [];
  if (hash !== undefined) add("next-action", hash);

  const origin = (originOf(url) ?? url.protocol).replace(/\.(:\d+)?$/, "$1");
  const place = `${origin}${joinPath(path).toLowerCase() || "/"}`;
  const last = path.findLast((segment) => segment !== ":id") ?? "";
  return {
    text: [method, place, ...[...selectors.keys()].toSorted()].join(" "),
    names: [last, ...[...selectors.values()].map((value) => value.toLowerCase())],
    spelled: [last, ...selectors.values()],
  };
}

/** Tells the fields that select the operation. */
export function selectorTest(fields: readonly Field[], isMessage: boolean): (field: Field) => boolean {
  const isCall = fields.some(({ key }) => /^(jsonrpc|params)(\.|$)/.test(key));
  return ({ name, key, value, file }) => {
    if (file !== undefined) return false;
    if ((isCall && key === "method") || (isMessage && IN_MESSAGES.test(key))) return true;
    return AMBIGUOUS.test(name)
      ? /^[a-z]{2,30}([.][a-z]|[A-Z])[\w.]{1,60}$/.test(value)
      : namesSelector(name);
  };
}

/** A short word or a route, with its ids generalised. Anything else may be a secret, or somebody's prose. */
export function selectorValue(value: string): string {
  return spelledValue(value).toLowerCase();
}

function spelledValue(value: string): string {
  if (value.length > 100 || !/^[\w./:$-]+$/.test(value)) return "*";
  if (/^\d{1,3}$/.test(value)) return value;
  return generalisedPath(value.split("/"))
    .join("/")
    .replace(/(?<=.)\/$/, "");
}

/** Each segment `generalised`, and `:id` for a token too. */
export function generalisedPath(segments: readonly string[]): string[] {
  const tokens = tokensAmong(segments);
  return segments.map((segment, at) => {
    const general = generalised(segment);
    // An id must give the same action whether or not it happens to look like a token.
    return tokens[at] && (general === segment || holdsToken(general)) ? ":id" : general;
  });
}

/** `33`, a UUID and `draft-33.json` become `:id`, `:id` and `draft-:id.json`. */
export function generalised(segment: string): string {
  if (segment.length > 200) return ":id";
  const [, stem = "", extension = ""] = /^(.*?)(\.[a-z]{2,6})?$/is.exec(segment) ?? [];
  if (isId(stem)) return `:id${extension}`;
  const [, prefix, rest = ""] = /^([a-z]+[-_])(.+)$/i.exec(stem) ?? [];
  return prefix !== undefined && isId(rest) ? `${prefix}:id${extension}` : segment;
}

/** A name has digits only at its end, and a capital only before a syllable. */
function isId(text: string): boolean {
  if (/^\d+$/.test(text) || looksRandom(text)) return true;
  return (
    /^[a-z\d]{8,}$/i.test(text) &&
    /\d[a-zA-Z]|[a-z][A-Z][a-z][A-Z]|[A-Z][a-z][A-Z]{2}|^[a-f\d]{7}\d$/.test(text)
  );
}
