// Tells the segments of a path that may grant access, as in webhooks and reset links, from words and record ids.
import { CREDENTIAL_FORMS } from "./credential-forms.ts";
import { decode } from "./spelling.ts";
import { looksRandom, namesAntiForgeryToken, UUID, wordsOf } from "./vocabulary.ts";

/** No name is longer. */
const MOST_CHARACTERS = 300;
/** With nothing else to go by, what is shorter is an id. */
const SHORTEST_TOKEN = 15;

/** After one of these words, whatever is not a word or a number is a token. */
const GRANTS =
  /^(\w*(token|secret|passw(or)?d|hook)s?|(api|access)?keys?|reset|forgot|recover(y)?|verify|verification|confirm(ation)?|activat(e|ion)|invit(e|es|ation|ations)|join|magic|unlock|unsubscribe|shared?|shares|sharing|o?auth|authorize|(log|sign)in|sso|otp|jwt|sig|signature|signed|sid|sessionid|callback|trigger|ping|private|redeem|claim)$/;
/** Right after one of these, so is a long number. */
const GRANTS_BY_NUMBER = /^(token|secret|key|reset|password|verify|confirm|activate|invite|otp|code|pin)$/;
const COMMIT_FOLLOWS = /^(commits?|blob|tree|raw|blame|compare|statuses|lastcommit)$/;
/** MongoDB's ids and ULIDs begin with the time. Others name their kind, like `cus_…`. */
const RECORD_ID = /^([4-7][\da-f]{23}|0[\dA-HJKMNP-TV-Z]{25}|[a-z]{2,8}_[A-Za-z\d]{14})$/;
const TELEGRAM = /^bot\d+:./;
/** The pairs of consonants that words have. */
const CONSONANTS = new Set(
  `bb bj bl br bs bt cc ch ck cl cr cs ct cz dd dg dl dm dr ds ff fl fr fs ft gg gh gl gm gn gr gs hb hl hm hn hr ht kl kn kr ks
  kt lb lc ld lf lg lk ll lm lp ls lt lv mb ml mm mn mp ms nc nd nf ng nk nl nm nn ns nt nv nz pd ph pl pp pr ps pt rb rc rd rf rg
  rk rl rm rn rp rr rs rt rv rw rz sc sh sk sl sm sn sp ss st sw sz tc th tl tm tp tr ts tt tw tz wh wl wn wr ws xc xp xt`.split(
    /\s+/,
  ),
);

/** For each segment of a path, as it is written or decoded, whether it may be a token. */
export function tokensAmong(segments: readonly string[]): boolean[] {
  const texts = segments.map((one) =>
    one.length > MOST_CHARACTERS ? one.slice(0, MOST_CHARACTERS + 1) : decode(one),
  );
  let granting = false;
  let before = "";
  const found = texts.map((text) => {
    const token =
      text !== "" &&
      (granting || before.length < 3 ? isOddAfter(text, before, granting) : isToken(text, before));
    if (text === "") return token;
    granting ||=
      !token &&
      text.length < 40 &&
      (wordsOf(text).some((word) => GRANTS.test(word)) || namesAntiForgeryToken(text));
    before = token ? "" : text;
    return token;
  });
  // Base64 has slashes, so one token may be several segments.
  for (let start = 0, end = 0; start < texts.length; start = ++end) {
    while (end < texts.length && (found[end] || texts[end] === "" || isBase64(texts[end] ?? ""))) end++;
    const joined = texts.slice(start, end).join("");
    const isOne = end - start > 2 && joined.length >= 24 && /[a-z]/.test(joined) && oddness(joined) >= 20;
    if (!isOne && !found.slice(start, end).includes(true)) continue;
    for (let at = start; at < end; at++) found[at] = texts[at] !== "";
  }
  return found;
}

/** The path with `mask` in the place of each token. */
export function withoutTokens(path: string, mask: string): string {
  const segments = path.split("/");
  const tokens = tokensAmong(segments);
  return segments.map((segment, at) => (tokens[at] ? mask : segment)).join("/");
}

/** Whether a word, which may be a path, has a token. */
export function holdsToken(word: string): boolean {
  return tokensAmong(word.split("/")).includes(true);
}

function isOddAfter(text: string, before: string, granting: boolean): boolean {
  if (isToken(text, before)) return true;
  // Like /oauth/clients/UUID.
  if (
    (UUID.test(text) || RECORD_ID.test(text)) &&
    before.endsWith("s") &&
    !GRANTS.test(wordsOf(before).at(-1) ?? "") &&
    !before.endsWith("links")
  )
    return false;
  if (/^\d+$/.test(text)) return text.length >= 6 && GRANTS_BY_NUMBER.test(wordsOf(before).at(-1) ?? "");
  // Like /s/Xk29fJq81b, which only the link's secrecy protects.
  if (!granting) return /^[sdl]$/.test(before) && looksRandom(text);
  return (
    looksRandom(text) ||
    (text.length >= 8 && oddness(text) >= 6) ||
    piecesOf(text).some(
      (piece) => piece.length >= 16 || (piece.length >= 6 && /\d.*[a-z]|[a-z].*\d\d/i.test(piece)),
    )
  );
}

function isToken(text: string, before: string): boolean {
  if (text.length > MOST_CHARACTERS || TELEGRAM.test(text)) return true;
  if (text.length < SHORTEST_TOKEN) return false;
  if (CREDENTIAL_FORMS.some((form) => form.test(text))) return true;
  const stem = text.replace(/\.[a-z]{2,6}$/, "");
  // An id that follows the name of its collection is a record's. One that stands alone is the link's secret.
  if (UUID.test(stem) || RECORD_ID.test(stem)) return !/^([a-z][\w.-]{2,}|v\d)$/i.test(before);
  if (/^[\da-f]{40}$/.test(stem) && COMMIT_FOLLOWS.test(before)) return false;
  if (/\d{24}/.test(stem) || /(?!\d{16})[\da-f]{16}/i.test(stem)) return true;
  // An escaped slash or an equals sign may set a name before a token.
  const [name = "", ...rest] = stem.split(/[=/]/);
  if (GRANTS.test(wordsOf(name).at(-1) ?? "") && rest.some((one) => isOddAfter(one, name, true))) return true;

  const pieces = piecesOf(stem);
  const isOdd = (piece: string): boolean => oddness(piece) > 0;
  const drawn = pieces.slice(pieces.findIndex(isOdd), pieces.findLastIndex(isOdd) + 1);
  // Words of any language may be spelled oddly, but they come with hyphens between them, and without digits.
  const mixed = /[A-Z]|[a-z]\d|\d[a-z]/.test(drawn.join("-")) || drawn.some(({ length }) => length >= 16);
  const length = pieces.every((piece) => !/^[a-z]{3,}$/.test(piece)) ? stem.length : drawn.join("-").length;
  return (
    mixed &&
    length >= SHORTEST_TOKEN &&
    oddness(stem) >= (length >= 20 && /[A-Z]/.test(stem) && isScattered(stem) ? 5 : 9)
  );
}

/** Names seldom have a digit right before a small letter or alone between letters, or a word of two letters. */
function isScattered(text: string): boolean {
  return /\d[a-z]|[A-Z]\d[A-Z]|[a-z][A-Z][a-z][A-Z]|[a-z]\d[A-Z]/.test(text);
}

function isBase64(text: string): boolean {
  return (
    /^[A-Za-z\d+]+={0,2}$/.test(text) &&
    /[A-Z+=]/.test(text) &&
    !/^[A-Z]?[a-z]{2,}([A-Z][a-z]{2,})*$/.test(text)
  );
}

function piecesOf(text: string): string[] {
  return text.split(/[^A-Za-z\d]+/);
}

/** How unlike words the oddest stretch of a text is: 2 for each pair of neighbours that words lack, -1 for any other. */
function oddness(text: string): number {
  const hasLowerCase = /[a-z]/.test(text);
  let most = 0;
  let sum = 0;
  for (let at = 1; at < text.length; at++) {
    const pair = text.slice(at - 1, at + 1);
    if (/[^A-Za-z\d]|\d\d/.test(pair)) continue;
    const isOdd =
      /\d|[a-z][A-Z]/.test(pair) ||
      (hasLowerCase && /[A-Z]{2}/.test(pair)) ||
      !(/[aeiouy]/i.test(pair) || CONSONANTS.has(pair.toLowerCase()));
    sum = Math.max(0, sum + (isOdd ? 2 : -1));
    most = Math.max(most, sum);
  }
  return most;
}
