import type { DoorRequest, HeaderLines } from "./request.ts";

/** The schemes for which a browser shows its own password prompt, the one that a secret can answer first. */
const SCHEMES = ["Basic", "Digest", "NTLM", "Negotiate"] as const;

/** A challenge, under its own name or that of `withoutPrompt`. */
export const CHALLENGE_HEADER = /^(unanswered-)?www-authenticate$/i;

/** The requests that may have nobody to answer a password prompt, each with the way to ask once its answer has come. */
export const UNATTENDED = new WeakMap<DoorRequest, () => boolean>();

export function promptingScheme(challenges: string): (typeof SCHEMES)[number] | undefined {
  // The closing quote is optional, or a long value without one would take quadratic time.
  const unquoted = challenges.replaceAll(/"(?:[^"\\\n]|\\.)*"?/g, '""');
  const offered = unquoted.split(/[,\n]/).map((part) => part.trim().split(/\s/)[0]?.toLowerCase());
  return SCHEMES.find((one) => offered.includes(one.toLowerCase()));
}

/**
 * Renames a challenge that nobody could answer, so that the page gets the 401. Chromium 156 opens its prompt even
 * when headless, reports that in no event, and drops all input to the page from then on. It may outlast a navigation.
 */
export function withoutPrompt(request: DoorRequest, status: number, headers: HeaderLines): HeaderLines {
  return status === 401 && UNATTENDED.get(request)?.() ? renamingChallenge(headers) : headers;
}

export function renamingChallenge(headers: HeaderLines): HeaderLines {
  return headers.map(([name, value]) =>
    CHALLENGE_HEADER.test(name) && promptingScheme(value)
      ? ["unanswered-www-authenticate", value]
      : [name, value],
  );
}
