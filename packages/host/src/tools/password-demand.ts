import type { PasswordDemand } from "@laneproof/core";

/** The schemes for which a browser would show its own password prompt, the one that a secret can answer first. */
const SCHEMES = ["Basic", "Digest", "NTLM", "Negotiate"] as const;

export function passwordDemandOf(
  url: string,
  status: number,
  headers: Readonly<Record<string, string>>,
): PasswordDemand | undefined {
  if (status !== 401 || !URL.canParse(url)) return undefined;
  const [, challenges = ""] =
    Object.entries(headers).find(([name]) => /^www-authenticate$/i.test(name)) ?? [];
  const unquoted = challenges.replaceAll(/"(?:[^"\\]|\\.)*"/g, '""');
  const offered = unquoted.split(/[,\n]/).map((part) => part.trim().split(/\s/)[0]?.toLowerCase());
  const scheme = SCHEMES.find((one) => offered.includes(one.toLowerCase()));
  return scheme && { origin: new URL(url).origin, scheme };
}

export function passwordNote({ origin, scheme }: PasswordDemand): string {
  const demand = `${origin} asks for a user name and a password (HTTP ${scheme}), which cannot be typed into the page.`;
  return scheme === "Basic"
    ? `${demand} The operator can keep them as a secret for this lane: "secrets" lists those that it has. Otherwise call "request_human", and say that the site needs a secret ("laneproof secrets add NAME ${origin} --basic --user USER").`
    : `${demand} An operator's secret answers only HTTP Basic, so call "request_human", and say what the site asks for.`;
}
