import { findSecrets, withoutHome } from "../signing/secrets.ts";

const NAMED_SECRET =
  /([\w-]*(?:token|secret|passw(?:or)?d|key|credentials?)(?:=|(?<=(?:^|\s)-\S*)\s+))("[^"]*"|'[^']*'|\S+)/gi;
const USER_IN_URL = /(?<=:\/\/)[^\s/@]+(?=@)/g;

/** A shell command as a run names it: without the home folder's path, and without what may be a secret. */
export async function shownCommand(command: string): Promise<string> {
  const plain = JSON.parse(withoutHome(JSON.stringify(command))) as string;
  const found = await findSecrets(JSON.stringify(plain));
  return found
    .reduce((rest, { text }) => rest.replaceAll(text, "<secret>"), plain)
    .replace(NAMED_SECRET, "$1<secret>")
    .replace(USER_IN_URL, "<secret>");
}
