import { type Node as JsonNode, parseTree } from "jsonc-parser";
import { type Static, Type } from "typebox";
import { mediaTypeOf, multipartPieces, type Outgoing } from "./request.ts";

const MASK = "[masked]";
const MOST_CHARACTERS = 64 * 1024;
const CREDENTIAL_PARTS =
  /passw|passphrase|passcode|secret|token|credential|authoriz|authoris|cookie|csrf|xsrf|signature|assertion|samlresponse|(api|access|private|license)key|sess(ion)?id|(card|cc)(number|num|no)|(auth|security|verification|recovery|backup|onetime|sms|mfa|2fa)code|codeverifier/;
const CREDENTIAL_WORDS =
  /(^| )(pass|pwd?|pin|[th]?otp|mfa|cvv|cvc|csc|ssn|auth|jwt|bearer|sig|sid|session)( |$)|^(code|key)$/;

/** A held request as an approver sees it. It is kept in memory while the request is held, and never stored. */
export const HeldRequestSchema = Type.Object({
  url: Type.String({ description: "The whole URL, with credentials masked." }),
  body: Type.String({ description: "The body with credentials masked, or a note on why it is not shown." }),
  complete: Type.Boolean({ description: "False if something other than a credential was left out." }),
});
export type HeldRequest = Static<typeof HeldRequestSchema>;

type Shown = Omit<HeldRequest, "url">;

/**
 * Masks by field name, in the query and in JSON, form and multipart bodies, also where one is nested in
 * another. A secret under a harmless name is shown. Pass `undefined` for a body that was too long to read.
 */
export function maskRequest(request: Outgoing, body: Uint8Array | undefined): HeldRequest {
  const { protocol, host, pathname, search } = request.url;
  const path = pathname.replace(/;([^/;]*)/g, (_, parameter: string) => `;${maskForm(parameter)}`);
  const shown = body === undefined ? omitted("a body too long to show") : maskBody(request, body);
  return {
    url: `${protocol}//${host}${path}${search === "" ? "" : `?${maskForm(search.slice(1))}`}`,
    body: shown.body.slice(0, MOST_CHARACTERS),
    complete: shown.complete && shown.body.length <= MOST_CHARACTERS,
  };
}

function isCredential(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  return (
    CREDENTIAL_PARTS.test(words.join("")) ||
    CREDENTIAL_WORDS.test(words.join(" ").replace(/(?<=[a-z])\d+/g, ""))
  );
}

function maskBody(request: Outgoing, body: Uint8Array): Shown {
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
  const text = textOf(body);
  if (text === undefined || pieces !== undefined) return omitted(`${body.length} bytes that are not text`);
  // Pages often send JSON under the wrong type, so the text is asked before the header.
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
  const text = file === undefined ? textOf(content) : undefined;
  if (text !== undefined) return { body: `${name}: ${maskText(text)}`, complete: true };
  const what = `${file === undefined ? "" : `the file ${JSON.stringify(file)}, `}${content.length} bytes`;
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

function maskText(text: string): string {
  try {
    return /^\s*[{[]/.test(text) ? maskJson(text) : maskLoosely(text);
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

function textOf(bytes: Uint8Array): string | undefined {
  const text = new TextDecoder().decode(bytes);
  return text.includes("\uFFFD") || text.includes("\0") ? undefined : text;
}

function omitted(what: string): Shown {
  return { body: `[${what}]`, complete: false };
}
