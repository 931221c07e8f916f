import { type Field, formFields } from "./fields.ts";
import { headerOf, type Outgoing } from "./outgoing.ts";
import { readPath } from "./spelling.ts";
import {
  commands,
  looksRandom,
  namesAntiForgeryToken,
  namesRecord,
  namesSelector,
  saysChange,
  saysRead,
  wordsOf,
} from "./vocabulary.ts";

/**
 * How a site has marked an address as one that changes something.
 * A `search` has a token too, but nothing else of a change, and `withoutToken` is its query with no token.
 */
export type Mark =
  { readonly kind: "token" | "sign-out" } | { readonly kind: "search"; readonly withoutToken: string };

const SIGN_OUT = /((log|sign)(out|off)|^endsession)$/;
const AFTER_SIGN_OUT = /^(done|success|successful|complete|completed|callback|confirm|confirmation|help)$/i;
/** Right below these, "logout" is what a page is about. */
const TOPICS = /^(docs?|wiki|help|blog|tags?|topics?|search)$/i;
const SOURCE_BROWSER = /^(src|blob|tree|raw)$/;
const STATIC_FILE = /\.(png|jpe?g|gif|webp|avif|svg|ico|css|m?js|map|woff2?|ttf|mp[34]|webm|pdf|zip)$/i;
const SEARCH_FIELD = /^(s|q|query|keywords?|terms?|search\w{0,12}|filter\w{0,12})$/i;
/** With one of these beside it, a plain `nonce` belongs to a sign-in or a signature. */
const SIGN_IN_FIELD =
  /^(client_id|response_type|redirect_uri|id_token|oauth_\w+|openid\.\w+|sig|signature|hmac|sso)$/i;
const PLAIN_TOKEN = /^((?!page|next|continuation|sync)\w{0,12}token|hash|security|check|key|tk)$/i;
/** These look random, and guard nothing. */
const NO_SECRET =
  /clid$|^utm_|cursor|token$|^(after|before|rev|ref|sha|commit|v|ver|version|etag|from|to|_ga|_gl|_)$/i;
const HARMLESS_SELECTOR =
  /^(|-1|0|view|show|list|index|get|read|open|display|download|export|print|log-?in|sign-?in|callback|auth\w{0,8}|rp|resetpass)$/i;

/** The mark on a GET, if it has one. */
export function markOf(request: Outgoing, query: readonly Field[]): Mark | undefined {
  const { pathname, search } = request.url;
  if (search === "" && !/out|off|end|destroy|key|token|csrf|[%;]/i.test(pathname)) return undefined;
  const path = readPath(pathname).resolved;
  const selectors = query.filter(({ name }) => namesSelector(name)).map(({ value }) => value);
  const isFile =
    STATIC_FILE.test(path.at(-1) ?? "") &&
    !path.slice(0, -1).some((one) => one.includes(".") || commands(one)) &&
    !selectors.some(saysChange);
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

  return commandsWithSecret(elsewhere.length > 0 ? path : path.slice(-3), query, elsewhere)
    ? { kind: "token" }
    : undefined;
}

/** A token under any other name could be a signed link's, so the address must also say that it changes something. */
function commandsWithSecret(
  path: readonly string[],
  query: readonly Field[],
  inPath: readonly Field[],
): boolean {
  const plain = [...query, ...inPath].filter(({ name, value }) => PLAIN_TOKEN.test(name) && value !== "");
  const isSecret = ({ name, value }: Field): boolean =>
    looksRandom(value) && !namesRecord(name) && !NO_SECRET.test(name);
  if (plain.length === 0 && !query.some(isSecret)) return false;

  const widely = plain.length > 0;
  // "archive" before a number is a folder, and after one a verb.
  const last = path.findLast((segment) => !/^\d+$/.test(segment)) ?? "";
  const isFolder = last === "archive" && path.at(-1) !== last;
  if (path.some((segment) => commands(segment)) || (widely && !isFolder && commands(last, true))) return true;
  const hasToken = plain.some(({ name }) => /^token$/i.test(name));
  return query.some(({ name, value }) => {
    if (SEARCH_FIELD.test(name) || PLAIN_TOKEN.test(name)) return false;
    if (commands(wordsOf(name)[0] ?? "", widely)) return true;
    if (!namesSelector(name)) return widely && /^\w{1,20}$/.test(value) && commands(value);
    return (
      commands(value, true) || (hasToken && /^(action|do|op|cmd|task)$/i.test(name) && !isHarmless(value))
    );
  });
}

function signsOut(path: readonly string[], selectors: readonly string[], query: readonly Field[]): boolean {
  const says = (text: string): boolean => {
    const words = wordsOf(text);
    return (
      words.length <= 4 &&
      !/^(how|why|about|after|post)$/.test(words[0] ?? "") &&
      SIGN_OUT.test(words.join(""))
    );
  };
  // One more segment may follow, as in /logout/all or /logout/google.
  const inPath = path.slice(-2).some((segment, at, tail) => {
    const parent = path[path.length - tail.length + at - 1] ?? "";
    const stem = segment.replace(/\.\w{1,6}$/, "");
    const isTopic = TOPICS.test(parent) && !/\.(php|aspx?|jsp|do|cgi)$/i.test(segment);
    return (
      (says(stem) || (stem === "destroy" && /^sessions?$/.test(parent))) &&
      !isTopic &&
      !AFTER_SIGN_OUT.test(tail[at + 1] ?? "")
    );
  });
  if (inPath && !path.some((segment) => SOURCE_BROWSER.test(segment))) return true;
  const chosen = [
    ...selectors,
    ...query.flatMap(({ name, value }) => (/^(mode|page|view|method|[apr])$/i.test(name) ? [value] : [])),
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
