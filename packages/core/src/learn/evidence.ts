import { wordsOf } from "../request/vocabulary.ts";
import type { Finding } from "./findings.ts";
import { allKeysOf, type Kind } from "./kinds.ts";
import { labelOf, opensSocket, passesAsRead, type Observation, type WitnessResult } from "./recording.ts";
import { type RecordingContext, isHeartbeat } from "./recording-context.ts";
import { suggestsHousekeeping } from "./words.ts";

const MOST_NAME_CHARACTERS = 80;
const MOST_LISTED = 3;
const WITNESS_RESULTS: Readonly<Record<WitnessResult, string>> = {
  changed: "data changed",
  unchanged: "data unchanged",
  unclear: "could not tell",
  unwatched: "none",
};

/** What people see of a rule: the control that makes the change, or else the site's own word for the request. */
export function nameOf(
  kinds: readonly Kind[],
  { effect, sure }: Finding,
  { secrets }: RecordingContext,
): string {
  const [kind] = kinds;
  if (effect === "graphql") return "GraphQL";
  if (kind === undefined || opensSocket(kind.request)) return "Open a WebSocket";
  const clicks = kinds
    .flatMap(({ observations }) => observations)
    .filter(({ cause }) => /^[^"]*clicked/.test(cause.text));
  // A label often quotes the record, as in "Move “Prices” to the Trash", and the rule is for every record.
  const labels = (effect === "change" && (sure || !passesAsRead(kind.request)) ? clicks : [])
    .map((one) => secrets.scrubbed((labelOf(one) ?? "").replace(/(?<=^|\s)['‘].*['’](?=\s|$)/, "")))
    .map((label) => label.replaceAll("…", "").replace(/\s+/g, " ").trim())
    .filter((label) => /\p{L}/u.test(label));
  const kept = [...kind.names, ...allKeysOf(kind)].filter(suggestsHousekeeping).slice(0, 1);
  const own =
    effect === "chatter" && kept.length > 0 && !isHeartbeat(kind)
      ? kept
      : kind.names.slice(kind.names.length > 1 ? 1 : 0);
  const said = [
    ...new Set(own.flatMap((name) => wordsOf(name.replace(/\.(php|aspx?|html?|json|do|cgi)$/, "")))),
  ].join(" ");
  const name =
    [...new Set(labels)].slice(0, MOST_LISTED).join(" / ") ||
    (kind.request.method === "DELETE" ? `Delete: ${said}` : said) ||
    `${kind.request.method} ${kind.url}`;
  const [first = "", ...rest] = Array.from(name).slice(0, MOST_NAME_CHARACTERS);
  return `${first.toUpperCase()}${rest.join("")}`;
}

/** What was seen of a rule's requests, as lines of a comment. They hold no value of any field. */
export function evidenceOf(kinds: readonly Kind[], context: RecordingContext): string[] {
  const observations = kinds.flatMap((kind) => kind.observations);
  const tally = (describe: (one: Observation) => string): string => {
    const counts = new Map<string, number>();
    for (const text of observations.map(describe)) counts.set(text, (counts.get(text) ?? 0) + 1);
    const listed = [...counts].map(([text, count]) => `${text} (${count})`);
    return [...listed.slice(0, MOST_LISTED), ...(listed.length > MOST_LISTED ? ["others"] : [])].join(", ");
  };
  const when = (one: Observation): string =>
    context.saidToBeLooking(one) ? "looking around" : "making changes";
  // A page's title is left out, since it is often a record's or a person's name.
  const cause = (one: Observation): string => {
    const label = labelOf(one);
    const verb = one.cause.text.replace(/( on)? ".*/s, "");
    return label === undefined ? verb : `${verb} "${context.secrets.scrubbed(label)}"`;
  };
  const { lookedUntil, witnessed } = context.recording;
  const times = observations.length === 1 ? "once" : `${observations.length} times`;
  return [
    `Evidence: seen ${times}${lookedUntil === undefined ? "" : `, while ${tally(when)}`}.`,
    `Cause: ${tally(cause)}.`,
    `Answer: ${tally(({ status }) => String(status ?? "none"))}.${witnessed ? ` Witness: ${tally(({ data }) => WITNESS_RESULTS[data])}.` : ""}`,
  ];
}
