import { BUTTON, generalisedPath, selectorTest, selectorValue } from "../request/action.ts";
import type { Field } from "../request/fields.ts";
import { type OriginPattern, originOf } from "../request/origin.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import { showFields } from "../request/shown-fields.ts";
import { BUILT_IN_PRESET_NAMES } from "../rules/built-in-presets.ts";
import { builtInPreset } from "../rules/preset.ts";
import { literalPath } from "../rules/url-pattern.ts";
import type { Effect } from "../schemas/effect.ts";
import type { Refusal } from "../schemas/lane-record.ts";
import type { Conditions, WrittenRule } from "../schemas/rule.ts";
import { decideEgress, type EgressTerms } from "./egress.ts";

const MOST_NAMED = 4;

/** The least change to the declaration that would have let a refused request pass. */
export function needsOf(terms: EgressTerms, request: ParsedRequest): Pick<Refusal, "needs"> {
  const passes = (change: Partial<EgressTerms>): boolean =>
    decideEgress({ ...terms, ...change }, request).kind !== "refused";
  const only = onlyItsOrigin(request.url);
  if (passes({})) return {};
  if (passes({ resources: only })) return { needs: "resources" };
  if (passes({ effects: "allow" })) return { needs: "effects" };
  return passes({ allow: only, effects: "allow", granted: undefined }) ? { needs: "allow" } : {};
}

/** For a request that a read-only lane has refused: what is narrower than allowing all effects. */
export function fixOf(terms: EgressTerms, request: ParsedRequest): NonNullable<Effect["fix"]> {
  const preset = BUILT_IN_PRESET_NAMES.find(
    (name) =>
      decideEgress({ ...terms, presets: [...(terms.presets ?? []), builtInPreset(name)] }, request).kind ===
      "read",
  );
  return { preset, rule: narrowestRule(request, "allow") };
}

export function narrowestRule(request: ParsedRequest, effect: WrittenRule["effect"]): WrittenRule {
  const rule = ruleFor(request, effect);
  // A path that serves many operations may select them by a field that is not known as a selector.
  const names = showFields(request).open.filter(
    ({ name, oneTime }) => !oneTime && request.body.fields.slice(0, 100).some((one) => one.name === name),
  );
  const present = Object.fromEntries(names.slice(0, MOST_NAMED).map(({ name }) => [name, true]));
  return (rule.body ?? rule.message) !== undefined || names.length === 0 ? rule : { ...rule, body: present };
}

/** A rule about a path, narrowed to the request's origin. For a WebSocket, it then matches nothing else. */
export function onOrigin(rule: WrittenRule, { url, purpose }: ParsedRequest): WrittenRule {
  const scheme = url.protocol.replace(/^(http|ws)/, purpose === "websocket" ? "ws" : "http");
  const host = url.hostname.replaceAll(":", "\\:");
  return { ...rule, url: `${scheme}//${host}${url.port && `:${url.port}`}${rule.url}` };
}

/** The rule that matches a request's action on any origin, and little else. It holds no id and no secret. */
export function ruleFor(request: ParsedRequest, effect: WrittenRule["effect"]): WrittenRule {
  const { method, methods, url, query, body } = request;
  const isMessage = method === MESSAGE;
  const selects = selectorTest([...query, ...body.fields], isMessage);
  const conditionsOn = (fields: readonly Field[]): Conditions | undefined => {
    const chosen = fields.filter((field) => selects(field) && field.value !== "").slice(0, 8);
    const wildcarded = ({ value }: Field): string =>
      selectorValue(value) === value.toLowerCase() || /^[A-Z][a-z]+( [a-z]+){1,3}$/.test(value)
        ? value
        : selectorValue(value).replaceAll(":id", "*");
    const buttons = fields.flatMap(({ name }) => BUTTON.exec(name)?.[0] ?? []).slice(0, 4);
    const conditions = [
      ...chosen.map((field) => [field.key, wildcarded(field)]),
      ...buttons.map((name) => [name, true]),
    ];
    return conditions.length === 0 ? undefined : (Object.fromEntries(conditions) as Conditions);
  };
  const segments = url.pathname
    .replace(/;[^/]*/g, "")
    .split("/")
    .slice(0, 30);
  const path = generalisedPath(segments)
    .map((one, at) => one.split(":id").map(literalPath).join(`{:id${at}}`))
    .join("/");
  return {
    // An override is judged under both of its methods.
    ...(methods.length === 1 && !isMessage && { method }),
    url: path.replace(/\/\{(:id\d+)\}(?=\/|$)/g, "/$1").replace(/^\/+/, "/"),
    query: isMessage ? undefined : conditionsOn(query),
    [isMessage ? "message" : "body"]: conditionsOn(body.fields) ?? (isMessage ? {} : undefined),
    effect,
  };
}

export function onlyItsOrigin(url: URL): OriginPattern[] {
  const origin = originOf(url);
  if (origin === undefined) return [];
  const { protocol, hostname, port } = new URL(origin);
  return [{ protocol: protocol as OriginPattern["protocol"], host: hostname, port, wildcard: false }];
}
