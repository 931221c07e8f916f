// What names and values in a request tend to mean, on any site. None of this ever lets a change pass as a read.

const MOST_NAME_CHARACTERS = 200;

/** `csrfToken`, `csrf_token` and `X-CSRF-Token` all have the words "csrf" and "token". */
export function wordsOf(name: string): string[] {
  return name
    .slice(-MOST_NAME_CHARACTERS)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

const ANTI_FORGERY =
  /csrf|xsrf|antiforgery|^(logouttoken|authenticitytoken|requestverificationtoken\w*|verificationtoken|sesskey|sectok|formtoken|formkey|formhash|atltoken|(jenkins)?crumb|securitytoken|requesttoken|seckey|postkey|mypostkey|linkhash|actiontoken|pauth)$/;

/** Whether a field has the name of an anti-forgery token. A plain `token` is more often a signed link's. */
export function namesAntiForgeryToken(name: string): boolean {
  const words = wordsOf(name);
  // In French, an "annonce" is an advertisement.
  const isNonce = words.some((word) => word.includes("nonce") && !/^(an|de|e|re|pro)nonce/.test(word));
  return isNonce || /^[_. ]+token$/i.test(name) || ANTI_FORGERY.test(words.join(""));
}

const ONE_TIME =
  /^(x|client)?(request|req|correlation|trace|mutation|submission|operation|msg|formbuild)(id|uuid|key)$|idempoten|draft(id|uuid|key)$|cachebust|^(nocache|timestamp|ts|viewstate|eventvalidation|wphttpreferer)$|captcha|turnstile/;
const CACHE_BUSTERS = wordSet("t r cb rnd rand random bust");

/** Whether a field is known to be new at each submission, and so says nothing of what is asked for. */
export function isOneTime(name: string, value: string, inQuery: boolean): boolean {
  const joined = wordsOf(name).join("");
  if (namesAntiForgeryToken(name) || ONE_TIME.test(joined)) return true;
  if (!inQuery) return false;
  if (value === "") return isClockReading(name);
  return joined === "" || (CACHE_BUSTERS.has(joined) && (looksRandom(value) || isClockReading(value)));
}

const RECORD_WORDS = wordSet(
  "id ids pk no nr num number order invoice account iban sku item items post posts user users customer",
);

/** Whether a field says which record is meant. Its value counts, however random it looks. */
export function namesRecord(name: string): boolean {
  return RECORD_WORDS.has(wordsOf(name).at(-1) ?? "");
}

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Whether this looks randomly generated, as tokens and ids are. Words and numbers switch between kinds of character less often. */
export function looksRandom(value: string): boolean {
  const start = value.slice(0, 64);
  if (start.length < 10 || !/^[\w+/=.~|:-]+$/.test(start)) return false;
  if (UUID.test(start) || /^(?=.*\d)(?=.*[a-f])[0-9a-f]+$/i.test(start)) return true;
  const runs = start.match(/[A-Z]?[a-z]{3,}|[a-z]+|[A-Z]+|\d+/g) ?? [];
  return /[a-z]/i.test(start) && runs.length >= Math.max(5, start.length / 3.5);
}

/** `Date.now()`, its seconds, `toISOString()` or `Math.random()`. */
export function isClockReading(value: string): boolean {
  return (
    value.length < 40 &&
    /^([12]\d{9}(\d{3}|\.\d+)?|0\.\d{8,}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+.*)$/.test(value)
  );
}

const SELECTORS = wordSet(
  "action action2 act route restroute do op cmd command operation task intent subaction eventtarget call fn func function methodname",
);

/** Whether a field chooses the operation, at a path that serves many. */
export function namesSelector(name: string): boolean {
  return name.length < 20 && !name.includes("[") && SELECTORS.has(wordsOf(name).join(""));
}

const DESTRUCTIVE = `delete del remove trash untrash destroy drop purge erase activate deactivate enable disable approve
  unapprove reject ban unban spam publish unpublish unsubscribe cancel revoke promote demote uninstall toggle flag unflag
  restore rollback`;
const COMMITTING = `pay payment charge refund transfer purchase buy checkout order book confirm complete finalize finalise
  commit submit send create add insert deploy execute run invite import upload redeem capture`;
const EDITING = `save change changeit update edit set mark move merge apply assign bulk empty clear reset install upgrade grant
  accept archive lock unlock duplicate copy rename replace subscribe follow vote`;

const DESTRUCTIVE_WORDS = wordSet(DESTRUCTIVE);
const COMMITTING_WORDS = wordSet(`${DESTRUCTIVE} ${COMMITTING}`);
const CHANGE_WORDS = wordSet(`${DESTRUCTIVE} ${COMMITTING} ${EDITING}`);
const LINK_VERBS = wordSet(
  "install upgrade run add move archive mark watch unwatch lock unlock duplicate follow vote subscribe clear empty save update",
);
const READ_VERBS = wordSet("get list query search find fetch view show");
const READ_WORDS = wordSet("search heartbeat keepalive ping preview suggest autocomplete typeahead lookup");
const TELEMETRY = wordSet("analytics beacon telemetry metrics rum");
const SECOND_VERBS = wordSet("or and replace create add new delete remove update save edit");

/**
 * Whether a short name begins or ends with a verb that no signed link to a page or a file has. `widely` adds those that
 * can also be a folder's name.
 */
export function commands(text: string, widely = false): boolean {
  const words = wordsOf(text.replace(/\.(php|aspx?|jsp|do|cgi|html?)$/i, ""));
  const isVerb = (word = ""): boolean =>
    DESTRUCTIVE_WORDS.has(word) || /^(delete|remove)[a-z]{3}/.test(word) || (widely && LINK_VERBS.has(word));
  return words.length <= 3 && (isVerb(words[0]) || isVerb(words.at(-1)));
}

export function saysDestroy(text: string): boolean {
  return wordsOf(text).some((word) => DESTRUCTIVE_WORDS.has(word));
}

/** A verb for what must not happen twice. */
export function saysCommit(text: string): boolean {
  return wordsOf(text).some((word) => COMMITTING_WORDS.has(word));
}

export function saysChange(text: string): boolean {
  return wordsOf(text).some((word) => CHANGE_WORDS.has(word));
}

/** Like `query-attachments`, `getOrder` or `heartbeat`, and unlike `getOrCreate` or `search-replace`. */
export function saysRead(text: string): boolean {
  const words = wordsOf(text);
  if (words.length > 1 && READ_VERBS.has(words[0] ?? ""))
    return !words.some((word) => SECOND_VERBS.has(word));
  return words.some((word) => READ_WORDS.has(word) || TELEMETRY.has(word)) && !saysChange(text);
}

/** The same for an operation's whole name. A longer one is more likely the title of a page, such as `get-started-with-x`. */
export function namesRead(name: string): boolean {
  const words = wordsOf(name.replace(/\.\w{1,5}$/, ""));
  const last = words.at(-1) ?? "";
  const endsInRead =
    /^(list|query|markup|markdown|render)$/.test(last) || (words.length === 1 && READ_VERBS.has(last));
  return words.length <= 3 && (saysRead(words.join(" ")) || (endsInRead && !saysChange(name)));
}
