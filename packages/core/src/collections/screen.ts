import { CREDENTIAL_FORMS } from "../request/credential-forms.ts";

/** Why something may not be saved. It names the kind, so that no refusal has to repeat the value. */
export type ScreenReason =
  | "not-a-web-url"
  | "too-long"
  | "userinfo"
  | "authentication-path"
  | "authentication-parameter"
  | "credential-shaped";

export const MOST_URL_CHARACTERS = 8192;

/** Enough for a URL inside a URL inside a URL. Deeper escaping than this is hiding something. */
const MOST_ESCAPE_LAYERS = 5;

/** Path segments, as `plain` spells them, that belong to signing in or out. */
const AUTHENTICATION_SEGMENT =
  /^((wp|user|admin|service|do)?(log|sign)(in|on|out|off)(oidc|callback|verify)?|o?auth[12]?(callback)?|authori[sz]e|authenticate|sso|saml2?|oidc|openid(connect)?|adfs|mfa|2fa|otp|twofactor|magiclink|(reset|forgot|change|set|recover)password|password(reset|recovery)s?|(verify|confirm)(email|account)|email(verification|confirmation))$/;

/** Ordinary words that mark a one-time link when a token follows them. */
const ONE_TIME_SEGMENT =
  /^((reset|forgot|set)?passwords?(reset)?(confirm)?|reset|recover(y)?|verify|verification|confirm(ation)?|activat(e|ion)|invit(e|es|ation|ations)|magic|tokens?|unlock|webhooks?)$/;

/** Parameters that carry authority whatever their value is. */
const AUTHENTICATION_PARAMETER =
  /(token(hash)?|secret|passw(or)?d(\d|confirm(ation)?)?|pwd|passphrase|passcode|signature|credentials?|assertion|verifier|sess(ion)?id|(api|access|auth|private|secret|session|subscription|license)key(id)?|(auth(orization)?|verification|reset|recovery|device|otp|mfa|2fa)code|authorization)$|^(aspsessionid.*|saml(response|request|art)|pw|pass|sig|auth|jwt|bearer|[th]?otp|hmac|wresult)$/;

/** Tokens by name only: these say where a list goes on. */
const PAGING_PARAMETER = /(page|paging|pagination|next|continuation|cursor|skip)token$/;

/** Parameters such as `code=US` or `key=price`, which carry authority only with a value that nobody could guess. */
const AMBIGUOUS_PARAMETER =
  /^(.*code|key|ticket|sid|sess|session(state)?|(token|auth)id|nonce|invite|invitation|magic)$/;

/** "password: hunter2", but not a headline such as "Passwords: a history" or "Token: Overview". */
const LABELLED_SECRET =
  /(pass(word|wd|code|phrase)|pwd|secret|token|session[_-]?id|(api|access|private)[ _-]?key|\b(otp|pin)|(verification|security|recovery|one-time) code)["']?( ?= ?\S|:[^\s:]| ?: \S{0,60}[\d!@#$%^&*_]| is:? \S{0,60}\d)|\bpassword ?: \S+$|\d{4} is your [\w -]{0,30}code/i;

/** Why a URL may not be saved, or nothing if it may. A URL is never rewritten to make it pass. */
export function screenUrl(text: string): ScreenReason | undefined {
  if (text.length > MOST_URL_CHARACTERS) return "too-long";
  if (!/^https?:\/\/[^\p{Cc}]+$/iu.test(text) || !URL.canParse(text)) return "not-a-web-url";
  const url = new URL(text);
  if (url.username !== "" || url.password !== "") return "userinfo";

  const layers = unescapings(`${url.pathname}${url.search}${url.hash}`);
  if (layers === undefined) return "credential-shaped";
  // A single-page app keeps its own path in the fragment.
  const paths = [url.pathname, /^#!?(\/[^?]*)/.exec(url.hash)?.[1] ?? ""].map(
    (path) => unescapings(path)?.at(-1) ?? path,
  );
  // A one-time link is as good in a parameter's value or a fragment as in the path.
  const nested = (layers.at(-1) ?? "").split(/[?&#=]/);
  if (paths.some(isAuthenticationPath) || nested.some(isOneTimePath)) return "authentication-path";
  if (/\/callback\/?$/i.test(url.pathname) && url.searchParams.has("code")) return "authentication-parameter";
  return layers.map(screenEmbedded).find((reason) => reason !== undefined);
}

/** Why a name, title or group may not be saved, or nothing if it may. */
export function screenText(text: string): ScreenReason | undefined {
  if (text.length > MOST_URL_CHARACTERS) return "too-long";
  // Full-width letters and zero-width characters read the same to a person.
  const layers = unescapings(text.normalize("NFKC").replaceAll(/\p{Cf}/gu, ""));
  const shaped = (layer: string): boolean =>
    screenEmbedded(layer) !== undefined ||
    LABELLED_SECRET.test(layer) ||
    layer
      .replaceAll(/https?:\/\/\S+/g, "")
      .split(/[^A-Za-z0-9]+/)
      .some(isRandom);
  return layers === undefined || layers.some(shaped) ? "credential-shaped" : undefined;
}

/** Looks for URL parts anywhere in a text, so that it finds them in a parameter's value too. */
function screenEmbedded(text: string): ScreenReason | undefined {
  const parameters = [
    ...text.matchAll(/(?<=[?&#;/{,="])([\w.[\]-]{1,80})(?:=|":\s*"?)(?=([^?&#;"]{0,200}))/g),
  ].map(([, name = "", value = ""]) => ({ name: plain(name), value }));
  // `state=CA` is a place.
  const withState = parameters.some(({ name, value }) => name === "state" && !/^[A-Z]{2}$/.test(value));
  const carriesAuthority = ({ name, value }: { name: string; value: string }): boolean =>
    (AUTHENTICATION_PARAMETER.test(name) && !PAGING_PARAMETER.test(name)) ||
    (AMBIGUOUS_PARAMETER.test(name) && isUnguessable(value)) ||
    // With any other value it is a place on a map.
    (/^(user|card|account)?pin$/.test(name) && /^\d{4,8}$/.test(value)) ||
    // An OAuth answer, however short its code.
    (name === "code" && withState && value.length > 5);
  if (parameters.some(carriesAuthority)) return "authentication-parameter";
  if (/\/\/[^/?#\s@]{1,200}@[\w[]/.test(text)) return "userinfo";
  return CREDENTIAL_FORMS.some((form) => form.test(text)) ? "credential-shaped" : undefined;
}

function isAuthenticationPath(path: string): boolean {
  const words = segmentsOf(path).map(wordOf);
  const signsIn = (word: string, at: number): boolean =>
    AUTHENTICATION_SEGMENT.test(word) ||
    (/^(sessions?|password)$/.test(word) && /^(new|edit|reset|forgot)$/.test(words[at + 1] ?? ""));
  return words.some(signsIn) || isOneTimePath(path);
}

function isOneTimePath(path: string): boolean {
  const segments = segmentsOf(path);
  const at = segments.findIndex((segment) => ONE_TIME_SEGMENT.test(wordOf(segment)));
  return at >= 0 && segments.slice(at + 1).some(isUnguessable);
}

function segmentsOf(path: string): string[] {
  return path.split(/[/\\]/).map((segment) => segment.replace(/;.*/s, ""));
}

function wordOf(segment: string): string {
  return plain(segment.replace(/\.(php|aspx?|jsp|html?|do|action|cgi|srf)$/i, ""));
}

/** The text, and the same with each further layer of percent-escapes undone. Nothing if there are too many. */
export function unescapings(text: string): string[] | undefined {
  const layers = [text];
  for (let last = text; layers.length <= MOST_ESCAPE_LAYERS + 1; layers.push(last)) {
    const next = last.replaceAll(/%([2-7][0-9a-f])/gi, (_, hex: string) =>
      String.fromCodePoint(Number.parseInt(hex, 16)),
    );
    if (next === last) return layers;
    last = next;
  }
  return undefined;
}

function plain(word: string): string {
  return word.toLowerCase().replaceAll(/[\s_.[\]-]/g, "");
}

/** Whether a value looks drawn at random, where its place already hints at a secret. A slug or a number does not. */
function isUnguessable(value: string): boolean {
  const pieces = value.split(/[^A-Za-z0-9]+/);
  const mixed = pieces.filter(
    (piece) => (/\d/.test(piece) && /[a-z]/i.test(piece)) || changesOfKind(piece) > piece.length / 3,
  );
  return mixed.join("").length >= 12 || pieces.some((piece) => piece.length >= 24);
}

/** Whether a word looks drawn at random, with no other hint. A commit's hash, a UUID and camelCase do not. */
function isRandom(word: string): boolean {
  if (word.length < 16 || !/[a-z]/.test(word) || !/[A-Z]/.test(word)) return false;
  const digits = word.replaceAll(/\D/g, "").length;
  return changesOfKind(word) >= word.length * (digits >= 2 ? 0.45 : 0.55);
}

function changesOfKind(word: string): number {
  return (word.match(/[a-z]+|[A-Z]+|\d+/g)?.length ?? 1) - 1;
}
