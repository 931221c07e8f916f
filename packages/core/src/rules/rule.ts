import { LaneproofError } from "../errors/error.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import type { WrittenRule } from "../schemas/rule.ts";
import { conditionsHold } from "./conditions.ts";
import { compileUrlPattern, groupsOf, readingsOf, type UrlPattern } from "./url-pattern.ts";

/** A parsed rule. It is plain data, so terms can be compared, copied and stored. */
export type Rule = Readonly<WrittenRule> & { readonly brand: "Rule" };

/** A rule that a server's reading of a request comes under, or none if it comes under no rule. */
export interface Match {
  readonly rule: Rule | undefined;
  readonly method: string;
  /** False if the rule's pattern, or one of its conditions, could not be evaluated. */
  readonly certain: boolean;
}

const patterns = new WeakMap<Rule, UrlPattern>();

/**
 * Throws `INVALID`, with the rule's position and the fix, for a rule that cannot be enforced.
 * The patterns of rules that are `known` to be valid are compiled only when a request needs them.
 */
export function parseRules(written: readonly WrittenRule[], known = false): Rule[] {
  return written.map(({ method = "*", url, ...rest }, at) => {
    const rule = {
      ...(method === "*" ? {} : { method: method.toUpperCase() }),
      url: url.trim(),
      ...rest,
    } as Rule;
    if (!known) patterns.set(rule, compileUrlPattern(rule.url, `rules[${at}].url`));
    const problem = problemOf(rule);
    if (problem !== undefined)
      throw new LaneproofError("INVALID", `"rules[${at}]" is not valid: ${problem}.`);
    return rule;
  });
}

function problemOf({ message, body, method, effect, lookUp }: Rule): string | undefined {
  if (message && (body ?? method ?? lookUp ?? effect === "graphql"))
    return 'a WebSocket message has no "method", "body", "lookUp" or GraphQL, so remove that or "message"';
  if (lookUp && ["read", "deny", "chatter"].includes(effect))
    return `a "${effect}" is never in doubt, so remove "lookUp" or make its effect "change"`;
  return undefined;
}

/**
 * The first rule that matches, for each way in which a server may read the request: by each of its methods, as it
 * is written and forgivingly (where HEAD runs GET's handler). A rule whose conditions cannot be evaluated is given
 * along with the next that matches. The caller obeys the strictest, so no spelling gains anything.
 */
export function matchRules(rules: readonly Rule[], request: ParsedRequest): Match[] {
  if (rules.length === 0)
    return request.methods.map((method) => ({ rule: undefined, method, certain: true }));
  const truths = new Map<Rule, ReturnType<typeof conditionsHold>>();
  const readings = readingsOf(request);
  return request.methods.flatMap((method) =>
    readings.flatMap((reading) => {
      const matches: Match[] = [];
      const alias = (reading.forgiving || request.mark) && method === "HEAD" ? "GET" : method;
      for (const rule of rules) {
        if (rule.off || (rule.method !== undefined && rule.method !== method && rule.method !== alias))
          continue;
        // The conditions go first, because they are much quicker than the pattern.
        const truth =
          truths.get(rule) ??
          conditionsHold(
            opens(rule, request) ? { ...rule, message: undefined, only: undefined } : rule,
            request,
          );
        truths.set(rule, truth);
        const fits = truth === "no" ? "no" : reading.matches(rule.url, () => patternOf(rule));
        if (fits === "no") continue;
        const certain = truth === "yes" && fits === "yes";
        matches.push({ rule, method, certain });
        if (certain) return matches;
      }
      return [...matches, { rule: undefined, method, certain: true }];
    }),
  );
}

/** A rule that lets some messages pass as reads also lets their socket open. */
function opens(rule: Rule, { purpose, method }: ParsedRequest): boolean {
  return (
    rule.message !== undefined && rule.effect === "read" && purpose === "websocket" && method !== MESSAGE
  );
}

/** Whether a rule about messages may apply on the WebSocket that `socket` opens. */
export function hasMessageRule(rules: readonly Rule[], socket: ParsedRequest): boolean {
  const readings = readingsOf(socket);
  return rules.some(
    (rule) =>
      rule.message !== undefined &&
      !rule.off &&
      readings.some((one) => one.matches(rule.url, () => patternOf(rule)) !== "no"),
  );
}

/** What the `:names` in a rule's `url` stand for. */
export function pathGroupsOf(rule: Rule, url: URL): Record<string, string | undefined> {
  return groupsOf(patternOf(rule), url);
}

export function patternOf(rule: Rule): UrlPattern {
  const pattern = patterns.get(rule) ?? compileUrlPattern(rule.url, "url");
  patterns.set(rule, pattern);
  return pattern;
}
