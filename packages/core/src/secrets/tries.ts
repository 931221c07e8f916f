import { LaneproofError } from "../errors/error.ts";
import { ABOUT_SECRET, type Secret } from "./secret.ts";
import { namesSignIn } from "./sign-in-words.ts";

/** Below the five at which sites commonly lock an account. */
export const MOST_FAILED_TRIES = 3;
const FAILED_TRY_MS = 15 * 60_000;

/** What a server answered to a sign-in. */
export interface SignInAnswer {
  readonly status: number;
  readonly location: string | undefined;
  /** The start of the body. */
  readonly text: string;
}

/** The times of the failures that still count. */
export function recentFailures(times: readonly number[], now: number): number[] {
  return times.filter((time) => Math.abs(now - time) < FAILED_TRY_MS);
}

export function tooManyTries({ name }: Secret, failures: readonly number[], now: number): LaneproofError {
  const minutes = Math.ceil((Math.min(...failures) + FAILED_TRY_MS - now) / 60_000);
  return new LaneproofError(
    "LIMIT",
    `${MOST_FAILED_TRIES} sign-ins for the secret "${name}" seem to have failed, and more could lock the account. Nothing was sent. Do not retry: ask the operator to check the secret and add it again, or wait ${minutes} min.`,
    ABOUT_SECRET,
  );
}

/** No status means "wrong password" everywhere, so this goes by how sites turn a sign-in down. `field` had the secret. */
export function seemsFailed(kind: Secret["kind"], url: URL, field: string, answer: SignInAnswer): boolean {
  const { status, location, text } = answer;
  if (status >= 400 || status === 307 || status === 308) return true;
  if (status >= 300) {
    const next = URL.parse(location ?? "", url.href);
    if (next?.origin !== url.origin) return false;
    return (
      next.pathname === url.pathname ||
      namesSignIn(next.pathname, kind) ||
      /\b(error|fail)/i.test(next.search)
    );
  }

  if (/^\s*\{/.test(text))
    return /"errors?"\s*:\s*(\[\s*[^\s\]]|"[^"]|\{\s*"|true)|"(success|ok)"\s*:\s*false/.test(text);
  const showsField = [`"${field}"`, `'${field}'`, `${field} `, `${field}>`].some((name) =>
    text.includes(`name=${name}`),
  );
  return showsField || /\b(wrong|incorrect|invalid) (user|password|credential|code|login)/i.test(text);
}
