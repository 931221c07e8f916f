import { matchRules, parseRules } from "../rules/rule.ts";
import type { WrittenRule } from "../schemas/rule.ts";
import { evidenceOf, nameOf } from "./evidence.ts";
import { type Finding, findingOn } from "./findings.ts";
import { type Kind, kindsOf } from "./kinds.ts";
import { type Matcher, narrowMatchers, onlyFieldsOf, wideMatcher } from "./matchers.ts";
import { type LearnedRule, presetText } from "./preset-text.ts";
import { opensSocket, passesAsRead, type Recording, wasAccepted } from "./recording.ts";
import { RecordingContext } from "./recording-context.ts";
import { Secrets } from "./secrets.ts";

export interface LearnedPreset {
  /** JSON with comments. */
  readonly text: string;
  readonly rules: readonly WrittenRule[];
  /** What limits the whole preset, each with its fix. They are in the text too. */
  readonly warnings: readonly string[];
}

interface Judged {
  readonly kind: Kind;
  readonly finding: Finding | undefined;
}

/** One rule, or one for each method of an override, and the requests that it is for. */
interface Draft {
  readonly kinds: Kind[];
  readonly finding: Finding;
  readonly matchers: readonly Matcher[];
}

/** As many as a preset may have. */
const MOST_RULES = 500;

/** Writes the preset that a recording supports. `remarks` are further warnings, such as that it was cut short. */
export function learnPreset(
  name: string,
  recording: Recording,
  remarks: readonly string[] = [],
): LearnedPreset {
  const secrets = new Secrets(recording);
  const context = new RecordingContext(recording, secrets, kindsOf(recording, secrets));
  const judged = context.kinds.map((kind) => ({ kind, finding: findingOn(kind, context) }));
  const drafts = judged.flatMap((one) => draftOf(one, judged, secrets) ?? []);
  const all = inOrder(merged(withoutIdleOpeners(drafts))).flatMap((draft) => rulesOf(draft, context));
  const learned = all.slice(0, MOST_RULES);
  const warnings = [...remarks, ...warningsOn(context, all.length - learned.length)];
  return {
    text: presetText({ name, origin: recording.url.origin, rules: learned, warnings }),
    rules: learned.map(({ rule }) => rule),
    warnings,
  };
}

function draftOf({ kind, finding }: Judged, all: readonly Judged[], secrets: Secrets): Draft | undefined {
  if (finding === undefined) return undefined;
  const others = all.filter((other) => other.kind !== kind);
  const kinds = [kind];
  if (finding.effect === "graphql") return { kinds, finding, matchers: [{ method: "POST", url: kind.url }] };
  if (finding.effect === "change") {
    const harmless = others.filter((other) => other.finding?.effect !== "change").map((other) => other.kind);
    const matchers = [wideMatcher(kind, harmless)];
    const blocked = harmless.filter((other) => passesAsRead(other.request) && catches(matchers, other));
    return finding.sure && blocked.some((other) => other.observations.some(wasAccepted))
      ? { kinds, matchers, finding: doubted(finding, "Yet the rule would also stop GETs that only read.") }
      : { kinds, matchers, finding };
  }

  const stricter = others
    .filter((other) => other.finding !== undefined && !passesAsFreely(other.finding, finding))
    .map((other) => other.kind);
  const alike = others.flatMap((other) =>
    other.kind.operation === kind.operation && other.finding?.sure && other.finding.effect === "read"
      ? [other.kind]
      : [],
  );
  const only = finding.effect === "read" ? onlyFieldsOf([kind, ...alike], secrets) : {};
  const matchers = narrowMatchers(kind, stricter, finding.effect === "chatter").map((matcher) => ({
    ...matcher,
    ...only,
  }));
  if (!finding.sure || opensSocket(kind.request)) return { kinds, matchers, finding };
  // The real matcher checks that the rule lets no stricter kind of request through.
  const leaks = stricter.some((other) => !opensSocket(other.request) && catches(matchers, other));
  return {
    kinds,
    matchers,
    finding: leaks
      ? doubted(finding, "Yet no rule can tell it from a request that may change something.")
      : finding,
  };
}

function passesAsFreely(other: Finding, own: Finding): boolean {
  if (other.effect === "read") return other.sure || !own.sure;
  return other.sure && other.effect === own.effect;
}

function doubted(finding: Finding, why: string): Finding {
  return { ...finding, sure: false, why: `${finding.why} ${why}` };
}

/** Whether any request of a kind comes under these matchers, by each of its methods. */
function catches(matchers: readonly Matcher[], { observations, url }: Kind): boolean {
  const stem = (pattern: string): string => pattern.split(":id")[0] ?? "";
  const own = stem(matchers[0]?.url ?? "").toLowerCase();
  const theirs = stem(url).toLowerCase();
  if (own.startsWith("/") && theirs.startsWith("/") && !own.startsWith(theirs) && !theirs.startsWith(own))
    return false;
  const rules = parseRules(matchers.map((matcher) => ({ ...matcher, effect: "change" })));
  return observations.some(({ request }) =>
    matchRules(rules, request).every(({ rule }) => rule !== undefined),
  );
}

/** A rule that lets some messages pass lets their socket open too. */
function withoutIdleOpeners(drafts: readonly Draft[]): Draft[] {
  const opens = ({ kinds }: Draft): boolean => kinds.some(({ request }) => opensSocket(request));
  const opened = drafts
    .filter((one) => !opens(one) && one.finding.sure && one.finding.effect === "read")
    .flatMap(({ matchers }) => matchers.flatMap(({ url, message }) => (message ? [url] : [])));
  return drafts.filter((one) => !(opens(one) && opened.includes(one.kinds[0]?.url ?? "")));
}

function merged(drafts: readonly Draft[]): Draft[] {
  const same = new Map<string, Draft>();
  for (const draft of drafts.toSorted((a, b) => Number(b.finding.sure) - Number(a.finding.sure))) {
    const id = JSON.stringify([draft.matchers, draft.finding.effect]);
    const earlier = same.get(id);
    if (earlier) earlier.kinds.push(...draft.kinds);
    else same.set(id, draft);
  }
  return [...same.values()];
}

/** The first match wins, so narrow rules come before wide ones, and named mutations before the GraphQL rule. */
function inOrder(drafts: readonly Draft[]): Draft[] {
  const rank = ({ finding }: Draft): number =>
    ["read", "chatter", "change", "graphql"].indexOf(finding.effect);
  const conditions = ({ matchers: [first], finding }: Draft): number =>
    finding.effect === "change"
      ? Object.keys({ ...first?.query, ...first?.body, ...first?.message }).length
      : 0;
  return drafts.toSorted((a, b) => rank(a) - rank(b) || conditions(b) - conditions(a));
}

function rulesOf({ kinds, finding, matchers }: Draft, context: RecordingContext): LearnedRule[] {
  const name = finding.session ?? nameOf(kinds, finding, context);
  return matchers.map((matcher, at) => ({
    comments:
      at === 0
        ? [`${finding.sure ? "" : "UNSURE, so switched off. "}${finding.why}`, ...evidenceOf(kinds, context)]
        : ["The same request: an override is judged under both of its methods."],
    rule: {
      name,
      ...(!finding.sure && { off: true }),
      ...matcher,
      effect: finding.effect,
      ...(finding.session && { repeatable: true }),
    },
  }));
}

function warningsOn({ witness, recording }: RecordingContext, dropped: number): string[] {
  const { lookedUntil, drifts } = recording;
  const unwatched = "a GET that changes something cannot be seen";
  return [
    witness === "blind" &&
      "The witness saw no change although changes were made, so it was not believed. Make it print all the data that they touch.",
    witness !== "trusted" &&
      (lookedUntil === undefined
        ? `With no witness, and no word on when looking was over, no read is switched on, and ${unwatched}. Give --witness COMMAND.`
        : `With no witness, what was sent while looking around is taken for a read, and ${unwatched}. Give --witness COMMAND.`),
    drifts > 0 &&
      "The witness's output also changed while no request was out. Leave clocks, logs and background jobs out of it.",
    dropped > 0 &&
      `A preset has at most ${MOST_RULES} rules, so ${dropped} are left out. Learn one part at a time.`,
  ].filter((warning) => warning !== false);
}
