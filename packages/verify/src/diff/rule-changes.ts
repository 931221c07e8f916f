import { isDeepStrictEqual } from "node:util";
import type { EgressTerms, Rule } from "@laneproof/core";

type RuleTerms = Pick<EgressTerms, "effects" | "rules" | "presets">;

/** A rule in its place. The last entry of a list has none: it stands for what no rule matches. */
interface Entry {
  readonly rule?: Rule;
  readonly label: string;
}

/** What a request is when no rule says otherwise. */
type Request = "read" | "effect" | "graphql-query";

const RANK = { read: 0, allow: 1, approve: 2, none: 3, deny: 3 } as const;
const READ_METHODS = ["GET", "HEAD", "OPTIONS"];
const CONDITIONS = ["query", "body", "headers", "message", "only"] as const;
/** Plain folders and then a wildcard, like "/admin/*". */
const WHOLE_FOLDER = /^((?:https?:\/\/[a-z0-9.-]+)?(?:\/[\w-]+)*\/)\*$/;
/** Plain segments and `:names`, and at most a wildcard at the end. */
const PLAIN_REST = /^(?:(?::?[\w-]+\/)*(?::?[\w-]+|\*))$/;

/**
 * The rules by which some request may be treated more leniently `after` than `before`. The first match wins, so
 * it looks at each pair of rules that could decide the same request. Two patterns overlap unless they plainly do not.
 */
export function easedByRules(before: RuleTerms, after: RuleTerms): { gained: string[]; dropped: string[] } {
  const [old, fresh] = [entriesOf(before), entriesOf(after)];
  const [gained, dropped] = [new Set<string>(), new Set<string>()];
  const firstCovering = (list: Entry[], one: Entry): number => list.findIndex((wide) => covers(wide, one));
  const takenAt = old.map((one) => firstCovering(fresh, one));
  for (const [at, now] of fresh.entries()) {
    const isKept = old.some(({ rule }) => isSame(rule, now.rule));
    for (const [position, was] of old.slice(0, firstCovering(old, now) + 1).entries()) {
      // What a change of `effects` does to a rule that stays is told of `effects`.
      if ((takenAt[position] ?? at) < at || isSame(was.rule, now.rule) || areApart(was, now)) continue;
      if (!isEased(was.rule, before, now.rule, after)) continue;
      const wasKept = fresh.some(({ rule }) => isSame(rule, was.rule));
      if (isKept && !wasKept) dropped.add(was.label);
      else gained.add(now.label);
    }
  }
  // A rule about messages also decides whether its socket opens, and whether other messages are judged.
  const [had, has] = [old.filter(({ rule }) => rule?.message), fresh.filter(({ rule }) => rule?.message)];
  for (const one of has) if (!had.some(({ rule }) => isSame(rule, one.rule))) gained.add(one.label);
  for (const one of had) if (!has.some(({ rule }) => isSame(rule, one.rule))) dropped.add(one.label);
  return { gained: [...gained], dropped: [...dropped] };
}

function entriesOf({ rules = [], presets = [] }: RuleTerms): Entry[] {
  const all: Entry[] = [
    ...rules.map((rule) => ({ rule, label: `the rule ${describeRule(rule)}` })),
    ...presets.flatMap(({ name, rules: own }) =>
      own.map((rule) => ({ rule, label: `the rule ${describeRule(rule)} of the preset ${name}` })),
    ),
  ];
  return [...all.filter(({ rule }) => !rule?.off), { label: "what no rule matches" }];
}

function describeRule({
  method = "*",
  url,
  effect,
  name: _name,
  note: _note,
  off: _off,
  ...rest
}: Rule): string {
  return `"${effect} ${method} ${url}"${Object.keys(rest).length > 0 ? ` ${JSON.stringify(rest)}` : ""}`;
}

function isSame(a: Rule | undefined, b: Rule | undefined): boolean {
  if (!a || !b) return a === b;
  const unsaid = { name: undefined, note: undefined, off: undefined };
  return a.url === b.url && isDeepStrictEqual({ ...a, ...unsaid }, { ...b, ...unsaid });
}

/** Whether `wide` certainly matches all that `narrow` does. */
function covers({ rule: wide }: Entry, { rule: narrow }: Entry): boolean {
  if (!wide || !narrow) return !wide;
  if (wide.method !== undefined && wide.method !== narrow.method) return false;
  if (wide.url !== narrow.url) {
    const [, folder] = WHOLE_FOLDER.exec(wide.url) ?? [];
    if (!folder || !narrow.url.startsWith(folder) || !PLAIN_REST.test(narrow.url.slice(folder.length)))
      return false;
  }
  return CONDITIONS.every(
    (field) => wide[field] === undefined || isDeepStrictEqual(wide[field], narrow[field]),
  );
}

/** Whether no request can match both. */
function areApart({ rule: a }: Entry, { rule: b }: Entry): boolean {
  if (!a || !b) return false;
  const [first, second] = [a, b].map(({ method }) => (method === "HEAD" ? "GET" : method));
  if (first !== undefined && second !== undefined && first !== second) return true;
  if (a.url.startsWith("/") !== b.url.startsWith("/")) return false;
  const [one, other] = [plainStart(a.url), plainStart(b.url)];
  return !one.startsWith(other) && !other.startsWith(one);
}

/** How every URL that a pattern matches begins. A slash before a group may be optional. */
function plainStart(pattern: string): string {
  const [start = ""] = /^(?:https?:\/\/[a-z0-9.-]+)?(?:\/[\w-]+)*/i.exec(pattern) ?? [];
  return pattern.includes("..") ? "" : start.toLowerCase();
}

function isEased(was: Rule | undefined, before: RuleTerms, now: Rule | undefined, after: RuleTerms): boolean {
  const mayRead = [was, now].every(
    (rule) => rule?.method === undefined || READ_METHODS.includes(rule.method),
  );
  const requests: Request[] = mayRead ? ["read", "effect", "graphql-query"] : ["effect", "graphql-query"];
  return requests.some((request) => {
    const [from, to] = [rankOf(was, before, request), rankOf(now, after, request)];
    // Only a rule that calls a request a read takes it past the ledger.
    if (to < from) return from > RANK.allow || now?.effect === "read" || request === "graphql-query";
    return to === from && to !== RANK.read && to !== RANK.deny && easesRepeats(was, now);
  });
}

function rankOf(rule: Rule | undefined, { effects }: RuleTerms, request: Request): number {
  if (!rule) return request === "read" ? RANK.read : RANK[effects];
  if (rule.effect === "graphql") return request === "graphql-query" ? RANK.read : RANK[effects];
  if (rule.effect === "chatter") return effects === "none" ? RANK.none : RANK.allow;
  return RANK[rule.effect === "change" ? effects : rule.effect];
}

function easesRepeats(was: Rule | undefined, now: Rule | undefined): boolean {
  const isRepeatable = (rule?: Rule): boolean => rule?.repeatable ?? rule?.effect === "chatter";
  return (
    (isRepeatable(now) && !isRepeatable(was)) ||
    (now?.idempotencyKey === true && was?.idempotencyKey !== true) ||
    (now?.lookUp !== undefined && !isDeepStrictEqual(now.lookUp, was?.lookUp))
  );
}
