import { homedir } from "node:os";
import { LaneproofError } from "@laneproof/core";

export interface Secret {
  /** Such as "a bearer token". */
  readonly kind: string;
  readonly text: string;
}

/** What secretlint's rules miss, because it has no known prefix and is recognised only by the text around it. */
const BY_CONTEXT: Readonly<Record<string, RegExp>> = {
  "a private key": /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/=\s]{16,4096}/g,
  "a laneproof token": /lpt_[\w-]{43}/g,
  "a bearer token": /\bBearer ([\w.~+/-]{16,4096})/g,
  "a lease's CDP URL":
    /\bwss?:\/\/(?:127\.0\.0\.1|localhost|\[::1\]):\d{1,5}\/(?:[\w-]{1,20}\/)?([\w-]{32,4096})/g,
  "a token": /"(?:token|password|secret|credential)": ?"([\w.~+/=-]{16,4096})"/gi,
  "a cookie's value": /(?<![\w-])(?:set-)?cookie"?: ?"?[\w.-]{1,200}=([^\s;"<]{1,4096})/gi,
};

/** The secrets and home paths in a text of JSON, however its strings are escaped. */
export async function findSecrets(json: string): Promise<Secret[]> {
  // Evidence repeats most of its lines, and the scanners need each only once.
  const content = [...new Set(unescaped(json).split("\n"))].join("\n");
  const byContext = Object.entries({
    ...BY_CONTEXT,
    "the home folder's path": homePattern("[\\\\/]"),
  }).flatMap(([kind, pattern]) =>
    [...content.matchAll(pattern)].map(([whole, text = whole]) => ({ kind, text })),
  );
  return [...byContext, ...(await findWithSecretlint(content))];
}

/** The message names the file and the kind of secret, and never the secret. */
export async function requireNoSecret(name: string, json: string): Promise<void> {
  const [found] = await findSecrets(json);
  if (!found) return;
  const at = json.indexOf(found.text);
  const line = at < 0 ? "" : `, on line ${json.slice(0, at).split("\n").length},`;
  throw new LaneproofError(
    "REFUSED",
    `${name}${line} holds ${found.kind}, so nothing was signed. Keep it out of what is recorded, and run again.`,
  );
}

export function withoutHome(json: string): string {
  return json.replaceAll(homePattern("(?:\\\\\\\\|/)"), "~");
}

/** Whole paths only: a home of /root leaves /by/root alone. A home of / would match every path, so matches none. */
function homePattern(slash: string): RegExp {
  const parts = homedir()
    .replace(/[\\/]+$/, "")
    .split(/[\\/]/);
  const path = parts.map((part) => part.replaceAll(/[$()*+.?[\]^{|}]/g, "\\$&")).join(slash);
  return new RegExp(parts.length > 1 ? `(?<![\\w.>~-])${path}(?![\\w-])` : "(?!)", "g");
}

function unescaped(json: string): string {
  return json.replaceAll(/\\(?:u[\da-fA-F]{4}|["\\/nrt])/g, (escape) => JSON.parse(`"${escape}"`) as string);
}

async function findWithSecretlint(content: string): Promise<Secret[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // With the filter, a page could switch the scan off by putting a comment into its title.
  const rules = preset.rules.filter(({ meta }) => !meta.id.endsWith("filter-comments"));
  const { messages } = await lintSource({
    source: { content, filePath: "evidence.txt", ext: ".txt", contentType: "text" },
    options: { config: { rules: rules.map((rule) => ({ id: rule.meta.id, rule })) }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range }) => ({
    kind: `a secret (${ruleId.replace("@secretlint/secretlint-rule-", "")})`,
    text: content.slice(...range),
  }));
}
