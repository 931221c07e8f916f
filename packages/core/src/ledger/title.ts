import { saysChange, wordsOf } from "../request/vocabulary.ts";
import type { Effect } from "../schemas/effect.ts";

const VERBS: Readonly<Record<string, string>> = {
  DELETE: "Delete",
  PUT: "Change",
  PATCH: "Change",
  GET: "Open",
};
/** These say how a site is built, and not what is asked of it. */
const PLUMBING = /^(:id|-|\*|api|v\d+|index|default|ajax|json|rest|rpc|graphql|)$/;
const MOST_WORDS = 8;

/** What to call an effect: what a rule or a preset does, or else the site's own words for it, from its request. */
export function titleOf(
  effect: Pick<Effect, "name" | "method" | "url" | "action" | "operations" | "fields">,
): string {
  const { name, method, url, action, operations = [], fields = [] } = effect;
  if (name !== undefined) return name;
  if (operations[0] === "query") return "GraphQL query";
  if (operations.length > 0) return sentence(operations.map(plain).join(", "));

  const [, place = url, ...selectors] = action?.split(" ") ?? [];
  // An action is in lower case, and only the field has the capitals that part the words of `deleteUser`.
  const chosen = selectors
    .filter((selector) => !selector.startsWith("next-action="))
    .map((selector) => selector.slice(selector.indexOf("=") + 1))
    .map((value) => lastName(fields.find((field) => field.value?.toLowerCase() === value)?.value ?? value))
    .filter((words) => /^\D/.test(words));
  const named = [...new Set(chosen)].join(", ");
  if (method === "MESSAGE") return `WebSocket message${named && `: ${named}`}`;
  if (/^wss?:/.test(url)) return "Open a WebSocket";

  const words = named || lastName(URL.parse(place)?.pathname ?? "");
  const verb = VERBS[method];
  // The site's words must not pass a deletion off as something else.
  if (method === "DELETE" && !/^(delete|remove)\b/.test(words)) return `Delete ${words}`.trim();
  if (method === "DELETE" || (verb === undefined && named !== "")) return sentence(words);
  // In `/orders/7`, "order" is no verb.
  if (saysChange(words) && (named !== "" || !place.endsWith("s/:id"))) return sentence(words);
  return `${verb ?? "Send to"} ${words || (URL.parse(url)?.hostname ?? "the site")}`;
}

function lastName(path: string): string {
  const names = path
    .split("/")
    .map((segment) => segment.replace(/\.(php|aspx?|jsp|do|cgi|html?|json)$/i, ""));
  const at = names.findLastIndex((segment) => !PLUMBING.test(segment) && !segment.includes("%"));
  const words = plain(names[at] ?? "");
  // `/users/7` is one user.
  return names[at + 1] === ":id"
    ? words.replace(/ies$/, "y").replace(/(?<=ss|x|ch)es$|(?<![suw])s$/, "")
    : words;
}

function plain(name: string): string {
  return wordsOf(name.replaceAll(":id", "")).slice(0, MOST_WORDS).join(" ");
}

function sentence(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
