/** What an account check learned. Only `expected` lets an effect leave. */
export type AccountFinding = "expected" | "other" | "signed-out" | "unreadable";

export interface AccountAnswer {
  readonly status: number;
  readonly contentType: string;
  readonly body: string;
}

const ENTITIES: Readonly<Record<string, string>> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: " ",
};
const UNSHOWN: ReadonlySet<string> = new Set(["script", "style", "template", "textarea"]);

/** Judges the server's answer to an account check. A redirect is how most sites say "sign in first". */
export function judgeAccount(shows: string, { status, contentType, body }: AccountAnswer): AccountFinding {
  if (status === 401 || status === 403 || (status >= 300 && status < 400)) return "signed-out";
  if (status !== 200) return "unreadable";
  if (!/html/i.test(contentType)) return showsName(body, shows) ? "expected" : "other";
  // A sign-in form may greet the last account by name.
  if (/<input\s[^<>]{0,500}type=["']?password/i.test(body)) return "signed-out";
  return showsName(textOf(body), shows) ? "expected" : "other";
}

/** Whether `text` has `name` whole: "ada" is in "Hello, ada." but not in "adam", "ada.b" or "ada@b.example". */
export function showsName(text: string, name: string): boolean {
  const literal = name
    .trim()
    .replaceAll(/[\\^$.*+?()[\]{}|/]/g, String.raw`\$&`)
    .replaceAll(/\s+/g, String.raw`\s+`);
  const word = String.raw`[\p{L}\p{M}\p{N}_]`;
  return new RegExp(`(?<!${word}[.@+'-]?)${literal}(?![.@+-]?${word})`, "u").test(text);
}

/** The text between a document's tags, in one pass. */
function textOf(html: string): string {
  const shown: string[] = [];
  let hiddenUntil: string | undefined;
  for (const [token, slash, tag = ""] of html.matchAll(
    /<!--|-->|<(\/?)([a-z!][\w-]*)(?![\w-])[^<>]{0,4000}>|[^<-]+|[<-]/gi,
  )) {
    const mark = tag === "" ? token : `<${slash}${tag.toLowerCase()}>`;
    if (hiddenUntil !== undefined) hiddenUntil = mark === hiddenUntil ? undefined : hiddenUntil;
    else if (token === "<!--") hiddenUntil = "-->";
    else if (slash === "" && UNSHOWN.has(tag.toLowerCase())) hiddenUntil = `</${tag.toLowerCase()}>`;
    else shown.push(tag === "" ? token : " ");
  }
  return shown
    .join("")
    .replaceAll(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w{2,4}));/gi, (whole, code?: string, name?: string) =>
      code === undefined ? (ENTITIES[name ?? ""] ?? whole) : String.fromCodePoint(Number(`0${code}`)),
    );
}
