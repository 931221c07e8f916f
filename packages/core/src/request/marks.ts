import { type Field, formFields } from "./fields.ts";
import { headerOf, type Outgoing } from "./outgoing.ts";
import { readPath } from "./spelling.ts";
import {
  looksRandom,
  namesAntiForgeryToken,
  namesRecord,
  namesSelector,
  saysChange,
  saysDestroy,
  saysRead,
  wordsOf,
} from "./vocabulary.ts";

/**
 * How a site has marked an address as one that changes something.
 * A `search` has a token too, but nothing else of a change, and `withoutToken` is its query with no token.
 */
export type Mark =
  { readonly kind: "token" | "sign-out" } | { readonly kind: "search"; readonly withoutToken: string };

const SIGN_OUT =
  /^(do|user|account|session|customer|auth|sso|saml|wp|admin)?((log|sign)(out|off)|endsession)$/;
/** Below these, "logout" is what a page is about. */
const TOPICS = /^(docs?|wiki|help|blog|tags?|topics?|search|src|blob|tree|raw)$/i;
const STATIC_FILE = /\.(png|jpe?g|gif|webp|avif|svg|ico|css|m?js|map|woff2?|ttf|mp[34]|webm|pdf|zip)$/i;
const SEARCH_FIELD = /^(s|q|query|keywords?|terms?|search\w{0,12}|filter\w{0,12})$/i;
/** With one of these beside it, a plain `nonce` belongs to a sign-in or a signature. */
const SIGN_IN_FIELD =
  /^(client_id|response_type|redirect_uri|id_token|oauth_\w+|openid\.\w+|sig|signature|hmac|sso)$/i;
const PLAIN_TOKEN = /^(token|hash|security|check|key|tk)$/i;
const HARMLESS_SELECTOR =
  /^(|-1|0|view|show|list|index|get|read|open|display|download|export|print|log-?in|sign-?in|callback|auth\w{0,8}|rp|resetpass)$/i;

/** The mark on a GET, if it has one. */
export function markOf(request: Outgoing, query: readonly Field[]): Mark | undefined {
  const { pathname, search } = request.url;
  if (search === "" && !/out|off|end|key|token|csrf|[%;]/i.test(pathname)) return undefined;
  const path = readPath(pathname).resolved;
  const isFile = STATIC_FILE.test(path.at(-1) ?? "") && !path.slice(0, -1).some((one) => one.includes("."));
  const selectors = query.filter(({ name }) => namesSelector(name)).map(({ value }) => value);
  if (!isFile && signsOut(path, selectors, query)) return { kind: "sign-out" };

  const isToken = tokenTest(request, query, isFile);
  const said = [...path.slice(-3), ...selectors];
  if (query.some(isToken)) {
    const rest = query.filter((field) => !isToken(field));
    if (!searches(said, selectors, rest) || search.includes(";")) return { kind: "token" };
    const kept = search.slice(1).split("&");
    return {
      kind: "search",
      withoutToken: `?${kept.filter((pair) => !formFields(pair).some(isToken)).join("&")}`,
    };
  }
  // Some servers also split a query at ";", and some take their parameters from the path.
  const elsewhere = [
    ...(`${pathname}${search}`.includes(";")
      ? formFields(`${pathname}${search}`.replace(/^[^;]*/, "").replace(/[;?]/g, "&"))
      : []),
    ...path.slice(1).flatMap((value, at) => (looksRandom(value) ? formFields(`${path[at]}=${value}`) : [])),
  ];
  if (isFile) return undefined;
  if (elsewhere.some(isToken)) return { kind: "token" };

  // A token under any other name could be a signed link's, so the address must also say that it changes something.
  const plain = [...query, ...elsewhere].filter(({ name, value }) => PLAIN_TOKEN.test(name) && value !== "");
  const hasSecret =
    plain.length > 0 || query.some(({ name, value }) => !namesRecord(name) && looksRandom(value));
  const destroys = [
    ...(elsewhere.length > 0 ? path : said),
    ...selectors,
    ...query.map(({ name }) => name),
  ].some(saysDestroy);
  const acts = query.some(({ name, value }) => /^(action|do|op|cmd|task)$/i.test(name) && !isHarmless(value));
  return (hasSecret && destroys) || (plain.some(({ name }) => /^token$/i.test(name)) && acts)
    ? { kind: "token" }
    : undefined;
}

function signsOut(path: readonly string[], selectors: readonly string[], query: readonly Field[]): boolean {
  const says = (text: string): boolean => SIGN_OUT.test(wordsOf(text).join(""));
  const last = path.findLast((segment) => !/^(all|index\.\w+|\d+)$/i.test(segment)) ?? "";
  if (says(last.replace(/\.\w{1,6}$/, "")) && !path.some((segment) => TOPICS.test(segment))) return true;
  const chosen = [
    ...selectors,
    ...query.flatMap(({ name, value }) => (/^(mode|page|view|[apr])$/i.test(name) ? [value] : [])),
  ];
  return (
    chosen.some((value) => says(value.slice(Math.max(value.lastIndexOf("/"), value.lastIndexOf(".")) + 1))) ||
    query.some(({ name, value }) => says(name) && /^(|1|true|yes|y)$/i.test(value))
  );
}

function tokenTest(request: Outgoing, query: readonly Field[], isFile: boolean): (field: Field) => boolean {
  const signed = isFile || query.some(({ name }) => SIGN_IN_FIELD.test(name));
  const cookies = formFields(headerOf(request, "cookie").replace(/; */g, "&"));
  const inCookies = new Set(
    cookies.flatMap(({ name, value }) => (namesAntiForgeryToken(name) ? [value] : [])),
  );
  return ({ name, value }) => {
    if (value === "" || /^oauth_nonce$|^openid\./i.test(name)) return false;
    if (name.toLowerCase() === "nonce") return !signed;
    // Joomla's token is the name of a field. OAuth's `state` is often the cookie's own value.
    if (value === "1" && /^[0-9a-f]{32}$/.test(name)) return true;
    return namesAntiForgeryToken(name) || (value.length >= 8 && name !== "state" && inCookies.has(value));
  };
}

function searches(said: readonly string[], selectors: readonly string[], rest: readonly Field[]): boolean {
  const given = rest.filter(({ value }) => value !== "");
  return (
    (given.some(({ name }) => SEARCH_FIELD.test(name)) || said.some((text) => /^search\b/i.test(text))) &&
    selectors.every(isHarmless) &&
    !said.some((text) => saysChange(text) && !/^edit\b/i.test(text)) &&
    // A list of ids is a selection to act on.
    !given.some(({ name }) => name.includes("[") || (saysChange(name) && !/^(order|submit$)/i.test(name)))
  );
}

function isHarmless(selector: string): boolean {
  return HARMLESS_SELECTOR.test(selector) || saysRead(selector);
}
