import { LaneproofError } from "../errors/error.ts";
import { BUTTON } from "../request/action.ts";
import { originOf } from "../request/origin.ts";
import { headerOf } from "../request/outgoing.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { namesSelector } from "../request/vocabulary.ts";
import { isGraphql, variableUse } from "./graphql-sign-in.ts";
import { type PlacedField, placedFields } from "./placed-fields.ts";
import { ABOUT_SECRET, PLACEHOLDER_PREFIX, type Secret } from "./secret.ts";
import {
  namesAnyPassword,
  namesOtherForm,
  namesSecretField,
  namesSignIn,
  namesUser,
} from "./sign-in-words.ts";

/** What a request means for a lane's secrets. */
export type SecretUse =
  | { readonly kind: "none" }
  | { readonly kind: "refused"; readonly refusal: LaneproofError }
  | { readonly kind: "sign-in"; readonly places: readonly Place[] }
  /** It tries a password or a code of the page's own, where this secret belongs. */
  | { readonly kind: "guess"; readonly places: readonly Place[] };

export interface Place {
  readonly secret: Secret;
  readonly field: PlacedField;
}

type NamedValue = Pick<PlacedField, "name" | "value">;

const NONE: SecretUse = { kind: "none" };
const MOST_SIGN_IN_BYTES = 64 * 1024;
/** A server acts on these in place of the path. */
const ROUTING_HEADERS = ["x-original-url", "x-rewrite-url", "x-amz-target", "soapaction", "next-action"];
/** A placeholder that the page once had stays in these, and must not stop every later request. */
const LASTING_HEADERS = new Set(["cookie", "referer"]);

/** Whether a request is a sign-in into which secrets may be put. It goes by the request alone, since an agent can edit its page. */
export function decideSecretUse(
  secrets: readonly Secret[],
  request: ParsedRequest,
  byPerson = false,
): SecretUse {
  const outside = textsOutsideBody(request);
  const hasPrefix = (text: string): boolean => text.includes(PLACEHOLDER_PREFIX);
  const { fields: decoded } = request.body;
  const inBody = decoded.flatMap(({ name, value }) => [name, value]);
  if (request.unparsed) inBody.push(Buffer.from(request.unparsed).toString("latin1"));
  const carried = secrets.filter(
    ({ kind, origin, placeholder }) =>
      // Six digits can be anything on another site.
      (kind !== "totp" || origin === originOf(request.url)) &&
      decoded.some(({ value }) => value === placeholder),
  );

  const isCode = (value: string): boolean =>
    secrets.some(({ origin, placeholder }) => placeholder === value && origin === originOf(request.url));
  if (outside.some(hasPrefix) || request.query.some(({ value }) => isCode(value)))
    return refused("A placeholder is filled in only in a sign-in's body, never in an address or a header");
  if (inBody.some((text) => hasPrefix(text) && !carried.some(({ placeholder }) => placeholder === text))) {
    return refused(
      'A placeholder must be the whole value of a form or JSON field, and one that the tool "secrets" lists. This one is not: its secret may have been removed, or the page may have cut or changed it',
    );
  }
  if (carried.length > 0) return placesOf(carried, request);
  return byPerson ? NONE : guessIn(secrets, request);
}

function placesOf(carried: readonly Secret[], request: ParsedRequest): SecretUse {
  const fields = smallFields(request);
  if (fields === undefined)
    return refused(
      "A placeholder is filled in only in a form or JSON of up to 64 KiB, in UTF-8 and with no file",
    );
  const places: Place[] = [];
  for (const secret of carried) {
    const [field, ...again] = fields.filter(({ value }) => value === secret.placeholder);
    const why =
      field && again.length === 0
        ? refusalOfPlace(secret, request, fields, field)
        : "it must be in one field only";
    if (field === undefined || why !== undefined)
      return refused(`The secret "${secret.name}" was not filled in: ${why}`);
    places.push({ secret, field });
  }
  return { kind: "sign-in", places };
}

/** Why a secret may not go into this field of this request. It quotes nothing that the page chose. */
function refusalOfPlace(
  secret: Secret,
  request: ParsedRequest,
  fields: readonly PlacedField[],
  field: PlacedField,
): string | undefined {
  if (originOf(request.url) !== secret.origin) return `it is only for ${secret.origin}`;
  if (!isAtAddress(secret, request, fields)) {
    return secret.address === undefined
      ? "it is only for a POST to a usual sign-in path. If this is the sign-in, the operator must add the secret with its full address"
      : `it is only for a POST to ${secret.address}`;
  }
  const use = isGraphql(request, fields)
    ? variableUse(request, fields, field)
    : { argument: field.name, mutation: undefined };
  if (use === undefined)
    return "a GraphQL sign-in must be one written-out mutation that takes it once, from a variable";
  if (!onlySignsIn(secret, request, fields, use.mutation))
    return "this request also names an operation that is not a sign-in. If it is one, the operator must add the secret with --operation";
  if (!isItsField(secret, use.argument))
    return `it is not in the sign-in's ${secret.kind === "totp" ? "code" : "password"} field. If it is, the operator must add the secret with --field`;

  const others = [...request.query, ...fields.filter((one) => one !== field)];
  if (others.some((other) => other.name === field.name || isOfOtherForm(secret, other)))
    return "this form has its field twice, has another password, or does more than sign in";
  if (namesAnotherUser(secret, others)) return `it is only for the user ${JSON.stringify(secret.user)}`;
  return undefined;
}

function isOfOtherForm({ kind }: Secret, { name, value }: NamedValue): boolean {
  if (/^(|false|off|0)$/.test(value)) return false;
  const isPassword =
    namesAnyPassword(name) && !namesSecretField(name, "totp") && !/^(true|on|1)$/.test(value);
  return namesOtherForm(name) || (kind === "password" && isPassword);
}

function isAtAddress(
  { address, kind }: Secret,
  request: ParsedRequest,
  fields: readonly PlacedField[],
): boolean {
  const { url, methods, query } = request;
  if (methods.length !== 1 || methods[0] !== "POST") return false;
  if (address === undefined)
    return isGraphql(request, fields)
      ? /^(\/api)?(\/v\d+)?\/graphql\/?$/.test(url.pathname)
      : namesSignIn(url.pathname, kind);
  const bound = new URL(address);
  const agrees = ([name, value]: [string, string]): boolean => {
    const given = [...query, ...fields].filter((one) => one.name === name);
    return given.length > 0 && given.every((one) => one.value === value);
  };
  return (
    url.pathname.replace(/\/$/, "") === bound.pathname.replace(/\/$/, "") &&
    [...bound.searchParams].every(agrees)
  );
}

/** One address may serve many operations, as WordPress's does with `action` and `rest_route`. */
function onlySignsIn(
  { address, kind, operation }: Secret,
  request: ParsedRequest,
  fields: readonly PlacedField[],
  mutation: string | undefined,
): boolean {
  const bound = new URL(address ?? request.url.origin).searchParams;
  const selectors = [...request.query, ...fields.filter(({ name }) => !mutation || name !== "query")]
    .filter(({ name }) => !bound.has(name))
    .flatMap(({ name, value }) => BUTTON.exec(name)?.[2] ?? (selects(name) ? value : []));
  return [...selectors, mutation ?? "", ...ROUTING_HEADERS.map((name) => headerOf(request, name))].every(
    (value) => value === "" || value === operation || namesSignIn(value, kind),
  );
}

/** PHP drops spaces before a name and all after a NUL, and reads `rest[route` as `rest_route`. */
function selects(name: string): boolean {
  const [read = ""] = name.trim().split("\0");
  const spellings = [read.replace(/\.?\[.*/s, ""), read.replaceAll("[", "_")];
  return spellings.some((one) => namesSelector(one) || /^(method|query)$/i.test(one));
}

function isItsField({ field, kind }: Secret, name: string): boolean {
  return field === undefined ? namesSecretField(name, kind) : name === field;
}

function namesAnotherUser({ user }: Secret, fields: readonly NamedValue[]): boolean {
  // A button may be called "login" too.
  const given = fields.filter(
    ({ name, value }) =>
      namesUser(name) && value !== "" && !(name === "login" && /^(1|true|(log|sign) ?in)$/i.test(value)),
  );
  return user !== undefined && given.some(({ value }) => value.trim().toLowerCase() !== user.toLowerCase());
}

/** A sign-in with no placeholder counts against the account all the same. */
function guessIn(secrets: readonly Secret[], request: ParsedRequest): SecretUse {
  const here = secrets.filter(({ kind, origin }) => kind !== "basic" && origin === originOf(request.url));
  const fields = (here.length > 0 && smallFields(request)) || [];
  const tried = here.filter(
    (secret) =>
      isAtAddress(secret, request, fields) &&
      !namesAnotherUser(secret, fields) &&
      (!isGraphql(request, fields) ||
        fields.some(({ name, value }) => name === "query" && mentionsSignIn(secret, value))),
  );
  const isTransformed = (secret: Secret): boolean =>
    fields.some(
      ({ name, value }) => (namesAnyPassword(name) || name === secret.field) && looksTransformed(value),
    );
  if (tried.some((secret) => secret.kind === "password" && isTransformed(secret))) {
    return refused(
      'This page seems to hash, encode or encrypt the password before it sends it, so a placeholder cannot be filled in. Ask a person to sign in, with "request_human"',
    );
  }
  const places = tried.flatMap((secret) => {
    const field = fields.find(({ name, value }) => value !== "" && isItsField(secret, name));
    return field ? [{ secret, field }] : [];
  });
  return places.length > 0 ? { kind: "guess", places } : NONE;
}

function mentionsSignIn({ kind, operation }: Secret, query: string): boolean {
  const first = /\{\s*(?:\w+\s*:\s*)?(\w+)/.exec(query)?.[1] ?? "";
  return first === operation || namesSignIn(first, kind);
}

function looksTransformed(value: string): boolean {
  const isEncoded = Buffer.from(value, "base64").includes(PLACEHOLDER_PREFIX);
  return isEncoded || /^([\da-f]{32,}|[\w+/-]{42,}={0,2}|[\w+/]{22,}={1,2}|[$#]\w+[$:].{30,})$/i.test(value);
}

function smallFields(request: ParsedRequest): PlacedField[] | undefined {
  return (request.bytes?.length ?? 0) <= MOST_SIGN_IN_BYTES ? placedFields(request) : undefined;
}

function textsOutsideBody(request: ParsedRequest): string[] {
  const headers = Object.keys(request.headers ?? {}).filter((name) => !LASTING_HEADERS.has(name));
  const basic = /^basic (.*)/i.exec(headerOf(request, "authorization"))?.[1] ?? "";
  return [
    request.url.href,
    ...request.query.map(({ value }) => value),
    ...headers.map((name) => headerOf(request, name)),
    Buffer.from(basic, "base64").toString("latin1"),
  ];
}

function refused(why: string): SecretUse {
  return {
    kind: "refused",
    refusal: new LaneproofError("SCOPE_DENIED", `${why}. Nothing was sent.`, ABOUT_SECRET),
  };
}
