import type { PasswordDemand } from "@laneproof/core";
import { CHALLENGE_HEADER, promptingScheme } from "../http/password-prompts.ts";

export function passwordDemandOf(
  url: string,
  status: number,
  headers: Readonly<Record<string, string>>,
): PasswordDemand | undefined {
  if (status !== 401 || !URL.canParse(url)) return undefined;
  const challenges = Object.entries(headers).flatMap(([name, value]) =>
    CHALLENGE_HEADER.test(name) ? value : [],
  );
  const scheme = promptingScheme(challenges.join("\n"));
  return scheme && { origin: new URL(url).origin, scheme };
}

export function passwordNote({ origin, scheme }: PasswordDemand): string {
  const demand = `${origin} asks for a user name and a password (HTTP ${scheme}), which cannot be typed into the page.`;
  return scheme === "Basic"
    ? `${demand} The operator can keep them as a secret for this lane: "secrets" lists those that it has. Otherwise call "request_human", and say that the site needs a secret ("laneproof secrets add NAME ORIGIN --basic --user USER").`
    : `${demand} An operator's secret answers only HTTP Basic, so call "request_human", and say what the site asks for.`;
}
