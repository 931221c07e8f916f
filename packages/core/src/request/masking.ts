import { type Node as JsonNode, parseTree } from "jsonc-parser";
import type { HeldRequest } from "../schemas/effect.ts";
import { mediaTypeOf, multipartPieces, textOf } from "./outgoing.ts";
import type { ParsedRequest } from "./parse.ts";
import { tokensAmong } from "./path-tokens.ts";
import { wordsOf } from "./vocabulary.ts";

export const MASK = "[masked]";
const MOST_CHARACTERS = 64 * 1024;
const CREDENTIAL_PARTS =
  /passw|passphrase|passcode|secret|token|credential|authoriz|authoris|cookie|csrf|xsrf|nonce|sesskey|sectok|signature|assertion|samlresponse|(api|access|private|license)key|sess(ion)?id|(card|cc)(number|num|no)|(auth|security|verification|recovery|backup|onetime|sms|mfa|2fa)code|codeverifier/;
const CREDENTIAL_WORDS =
  /(^| )(pass|pwd?|pin|[th]?otp|mfa|cvv|cvc|csc|ssn|auth|jwt|bearer|sig|sid|session)( |$)|^(code|key)$/;

type Shown = Pick<HeldRequest, "body" | "complete">;

/**
 * Masks by field name, in the query and in JSON, form and multipart bodies, also where one is nested in
 * another. A secret under a harmless name is shown, unless it is among `passwords`, the form's password inputs.
 */
export function maskRequest(
  request: ParsedRequest,
  passwords: readonly string[] = [],
): Omit<HeldRequest, "fields"> {
  const { protocol, host, pathname, search } = request.url;
  const path = maskPath(pathname);
  const shown =
    request.bytes === undefined ? omitted("a body too long to show") : maskBody(request, request.bytes);
  const typed = [...request.query, ...request.body.fields].filter(
    ({ name, value }) => value !== "" && passwords.includes(name),
  );
  const spellings = typed.slice(0, 10).flatMap(({ name, value }) => [
    [new URLSearchParams([[name, value]]).toString(), `${name}=${MASK}`],
    [`${name}=${encodeURIComponent(Buffer.from(value).toString())}`, `${name}=${MASK}`],
    [`${name}: ${value}`, `${name}: ${MASK}`],
    [JSON.stringify(value), JSON.stringify(MASK)],
  ]);
  const withoutTyped = (text: string): string =>
    spellings.reduce((rest, [sent = "", masked]) => rest.split(sent).join(masked), text);
  return {
    url: withoutTyped(`${protocol}//${host}${path}${search === "" ? "" : `?${maskForm(search.slice(1))}`}`),
    body: withoutTyped(shown.body).slice(0, MOST_CHARACTERS),
    complete: shown.complete && shown.body.length <= MOST_CHARACTERS,
  };
}

export function isCredential(name: string): boolean {
  const words = wordsOf(name);
  return (
    CREDENTIAL_PARTS.test(words.join("")) ||
    CREDENTIAL_WORDS.test(words.join(" ").replace(/(?<=[a-z])\d+/g, ""))
  );
}

function maskPath(path: string): string {
  const segments = path.split("/").map((segment) => segment.split(";"));
  const tokens = tokensAmong(segments.map(([name = ""]) => name));
  const maskParameter = (parameter: string): string => {
    const masked = maskForm(parameter);
    return masked === parameter && tokensAmong([parameter])[0] ? MASK : masked;
  };
  return segments
    .map(([name, ...parameters], at) =>
      [tokens[at] ? MASK : name, ...parameters.map(maskParameter)].join(";"),
    )
    .join("/");
}

/** A field often holds an address: that of the page, or one to return to. */
function maskAddress(text: string): string {
  const [start = "", origin = "", path = ""] =
    /^(https?:\/\/[^/\s]+)?(\/[^\s?#;]*)(?=[?#;]|$)/.exec(text) ?? [];
  return start === "" ? text : `${origin}${maskPath(path)}${text.slice(start.length)}`;
}

function maskBody(request: ParsedRequest, body: Uint8Array): Shown {
  if (request.socket && request.body.kind === "fields" && printable(body) === undefined) {
    const lines = request.body.fields.map(
      ({ name, value }) => `${name}: ${isCredential(name) ? MASK : maskText(value)}`,
    );
    return { body: lines.join("\n"), complete: request.body.fields.every(({ file }) => file === undefined) };
  }
  if (body.length === 0) return { body: "", complete: true };
  const type = mediaTypeOf(request);
  if (type === undefined) return omitted(`${body.length} compressed bytes`);
  const pieces = multipartPieces(request, body);
  if (pieces !== undefined && pieces.length > 2) {
    const parts = pieces.slice(1, -1).map(maskPart);
    const closed = /^--\s*$/.test(String(pieces.at(-1))) && pieces[0]?.length === 0;
    return {
      body: parts.map((part) => part.body).join("\n"),
      complete: closed && parts.every((part) => part.complete),
    };
  }
  const text = printable(body);
  if (text === undefined || pieces !== undefined) return omitted(`${body.length} bytes that are not text`);
  // Pages often send JSON under the wrong type, so the content counts before the Content-Type.
  const isForm = type === "application/x-www-form-urlencoded" && !/^\s*[{[]/.test(text);
  return { body: isForm ? maskForm(text) : maskText(text), complete: true };
}

function maskPart(piece: Buffer): Shown {
  const split = piece.indexOf("\r\n\r\n");
  const head = piece.subarray(0, Math.max(0, split)).toString();
  const [, quoted, bare] = /;\s*name=(?:"([^"]*)"|([^;\s]+))/i.exec(head) ?? [];
  const name = quoted ?? bare;
  if (name === undefined) return omitted("a part without a name");
  if (isCredential(name)) return { body: `${name}: ${MASK}`, complete: true };

  const content = piece.subarray(split + 4);
  const file = /;\s*filename="([^"]*)"/i.exec(head)?.[1];
  const text = file === undefined ? printable(content) : undefined;
  if (text !== undefined) return { body: `${name}: ${maskText(text)}`, complete: true };
  const bytes = /\r\ncontent-length: (\d+)$/i.exec(head)?.[1] ?? content.length;
  const what = `${file === undefined ? "" : `the file ${JSON.stringify(file)}, `}${bytes} bytes`;
  return { body: `${name}: ${omitted(what).body}`, complete: false };
}

function maskForm(text: string): string {
  const pairs = text.split("&").map((pair) => {
    const [name = "", value = ""] = [...new URLSearchParams(pair)][0] ?? [];
    if (!pair.includes("=")) return pair;
    const written = pair.slice(0, pair.indexOf("="));
    if (isCredential(name)) return `${written}=${MASK}`;
    const masked = maskText(value);
    return masked === value ? pair : `${written}=${encodeURIComponent(masked)}`;
  });
  return pairs.join("&");
}

export function maskText(text: string): string {
  try {
    // Each failed parse costs an exception, and a body can hold a hundred thousand texts.
    return /^\s*[{[]/.test(text) && /[}\]]$/.test(text.trimEnd())
      ? maskJson(text)
      : maskLoosely(maskAddress(text));
  } catch {
    return maskLoosely(text);
  }
}

/** Edits the text in place: parsing and printing would round long numbers and hide repeated keys. */
function maskJson(text: string): string {
  JSON.parse(text);
  let masked = "";
  let from = 0;
  const replace = (node: JsonNode, value: string): void => {
    masked += text.slice(from, node.offset) + JSON.stringify(value);
    from = node.offset + node.length;
  };
  const visit = (node: JsonNode): void => {
    const [key, value] = node.type === "property" ? (node.children ?? []) : [];
    if (value !== undefined) {
      const secret =
        isCredential(String(key?.value)) || (key?.value === "value" && namesCredential(node.parent));
      return secret ? replace(value, MASK) : visit(value);
    }
    if (node.type !== "string") return node.children?.forEach(visit);
    const inner = maskText(String(node.value));
    if (inner !== node.value) replace(node, inner);
  };
  const tree = parseTree(text);
  if (tree !== undefined) visit(tree);
  return masked + text.slice(from);
}

/** Forms are often sent as a list of `{ "name": "password", "value": … }`. */
function namesCredential(object: JsonNode | undefined): boolean {
  const fields = object?.children?.slice(0, 20) ?? [];
  return fields.some(
    ({ children: [key, value] = [] }) => key?.value === "name" && isCredential(String(value?.value)),
  );
}

/** For text of no known shape, such as GraphQL, XML or a URL: `name=value`, `name: "value"` and `<name>value`. */
function maskLoosely(text: string): string {
  // A bare value ends at the first delimiter, or a decoy could hide the rest of a request from its approver.
  const value = /"(?:[^"\\]|\\.)*"?|'[^']*'?|[^&<,)}\r\n]*/y;
  let masked = "";
  let from = 0;
  for (const match of text.matchAll(/(?<![\w$-])([\w-]{1,64})["'\]]{0,2}[ \t]{0,8}[=:>][ \t]{0,8}/g)) {
    const closesTag = text.startsWith("</", match.index - 2);
    if (match.index < from || closesTag || !isCredential(match[1] ?? "")) continue;
    const start = match.index + match[0].length;
    // A GraphQL variable is only a name. Its value is masked where it is given.
    if (/^\$[A-Za-z_]\w*\s*[,)}]/.test(text.slice(start, start + 80))) continue;
    value.lastIndex = start;
    masked += text.slice(from, start) + MASK;
    from = start + (value.exec(text)?.[0].length ?? 0);
  }
  return masked + text.slice(from);
}

function printable(bytes: Uint8Array): string | undefined {
  return bytes.includes(0) ? undefined : textOf(bytes);
}

function omitted(what: string): Shown {
  return { body: `[${what}]`, complete: false };
}
