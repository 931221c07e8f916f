// What sign-ins are usually called. Each test takes only names that are made wholly of known words.
import { wordSet, wordsOf } from "../request/vocabulary.ts";
import type { Secret } from "./secret.ts";

const AROUND = `api user users account accounts admin auth customer member wp j my form json ajax rest web app local
  with email password do submit`;
const SIGN_IN = "login signin logon authenticate authentication auth session";
const SECOND_STEP = "2fa mfa otp totp";
const ENDINGS = { password: wordSet(SIGN_IN), totp: wordSet(`${SIGN_IN} ${SECOND_STEP}`) };
const IN_OPERATIONS = wordSet(`${AROUND} ${SIGN_IN} ${SECOND_STEP} oauth oauth2 check php aspx html jsp cgi`);
const SYNONYMS: readonly [RegExp, string][] = [
  [/\b(log|sign) (in|on)\b|\bsecurity check\b|\bcallback credentials$/g, "login"],
  [/\b(o?auth2? token|token auth)$/, "login"],
  [/\b(verify )?(two ?factor|2fa|mfa|t?otp)( (verify|challenge|code))?\b/g, "2fa"],
];

/** Whether a path or an operation's name is a usual one for signing in, like `/users/sign_in` or `tokenAuth`. */
export function namesSignIn(text: string, kind: Secret["kind"]): boolean {
  // After `/post.php`, a server ignores the rest of the path.
  if (!/^[\w/ -]{1,100}(\.\w{1,5})?$/.test(text)) return false;
  const said = SYNONYMS.reduce((all, [one, word]) => all.replace(one, word), wordsOf(text).join(" "));
  const words = said.split(" ").filter((word) => !/^v\d+$/.test(word));
  const last = words.findLastIndex((word) => ENDINGS[kind === "totp" ? kind : "password"].has(word));
  // `/login/admin` is another page, while `loginUser` and `login_check` are not.
  const inLastSegment = words.length - last <= wordsOf(text.replace(/\/$/, "").replace(/.*\//, "")).length;
  return last !== -1 && inLastSegment && words.every((word) => IN_OPERATIONS.has(word));
}

const PASSWORD = wordSet("password passwd pwd pass pw passphrase");
const CODE = wordSet("code passcode otp totp token pin 2fa mfa");
const IN_FIELDS =
  wordSet(`user users account admin auth authentication login signin log sign in session credentials
  customer member form data input variables params attributes j os wp txt ctl00 main`);
const IN_CODE_FIELDS = wordSet("app authenticator verification one time two factor second attempt");

/** Whether a field is where a sign-in usually has the secret: `user[password]`, but not `post_password` or `password[]`. */
export function namesSecretField(name: string, kind: Secret["kind"]): boolean {
  if (!/^[\w.$:[\]-]{1,100}$/.test(name) || name.includes("[]")) return false;
  const words = wordsOf(name);
  if (kind !== "totp") return PASSWORD.has(words.pop() ?? "") && words.every((word) => IN_FIELDS.has(word));
  const isKnown = (word: string): boolean =>
    CODE.has(word) || IN_FIELDS.has(word) || IN_CODE_FIELDS.has(word);
  return words.some((word) => CODE.has(word)) && words.every(isKnown);
}

/** Whether a field holds any password, also a new or a repeated one. */
export function namesAnyPassword(name: string): boolean {
  return wordsOf(name).some((word) => PASSWORD.has(word.replace(/^(new|old|confirm)|\d+$/g, "")));
}

export function namesUser(name: string): boolean {
  const joined = wordsOf(name.replace(/^.*[.[$]/, "")).join("");
  return /^(j|os|txt)?(user(name|id|login|email)?|e?mail(address)?|log|login|identifier|identity)$/.test(
    joined,
  );
}

/** Whether a field shows that a form which shares the sign-in's address does something else. */
export function namesOtherForm(name: string): boolean {
  return /\b(register|registration|sign ?up|reset|delete|remove|disable|enroll?)\b/.test(
    wordsOf(name).join(" "),
  );
}
