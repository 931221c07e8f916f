import { keyOf } from "../request/fields.ts";
import type { ParsedRequest } from "../request/parse.ts";
import { pathGroupsOf, type Rule } from "../rules/rule.ts";
import type { StoredEffect } from "./effect.ts";

/** A rule's `lookUp`, filled in for one request. */
export interface FilledLookUp {
  readonly url: URL;
  readonly from: string | undefined;
  readonly to: string | undefined;
  readonly find: string | undefined;
  /** Whether `find` has a value from the request's fields. If not, another change could show the same text. */
  readonly findsOwnValue: boolean;
  /** Lower-case names of the request's headers that the look-up needs too. */
  readonly headers: readonly string[];
}

const MOST_VALUE_CHARACTERS = 500;

/** Nothing if the request lacks a value that the look-up names, or gives it in two ways. */
export function lookUpOf(rule: Rule, request: ParsedRequest): FilledLookUp | undefined {
  if (rule.lookUp === undefined) return undefined;
  const { url, from, to, find, headers = [] } = rule.lookUp;
  const groups = pathGroupsOf(rule, request.url);
  let whole = true;
  let findsOwnValue = false;
  const fill = (template: string, inUrl: boolean): string =>
    template.replace(/\{([\w.[\]-]+)\}/g, (_, name: string) => {
      const group = groups[name];
      if (group !== undefined) return group;
      findsOwnValue ||= !inUrl;
      const key = keyOf(name);
      const values = new Set(
        [...request.query, ...request.body.fields].flatMap((one) => (one.key === key ? [one.value] : [])),
      );
      const [value = ""] = values;
      whole &&= values.size === 1 && value !== "" && value.length <= MOST_VALUE_CHARACTERS;
      return inUrl ? new URLSearchParams({ value }).toString().slice("value=".length) : value;
    });
  const filled = { url: URL.parse(fill(url, true), request.url.href), find: find && fill(find, false) };
  if (!whole || filled.url?.origin !== request.url.origin) return undefined;
  return {
    url: filled.url,
    find: filled.find,
    findsOwnValue,
    from,
    to,
    headers: headers.map((name) => name.toLowerCase()),
  };
}

/** The part of a page that a look-up compares. Nothing if the page lacks it, as a sign-in page would. */
export function partOf({ from = "", to }: FilledLookUp, page: string): string | undefined {
  const start = page.indexOf(from);
  const end = to === undefined ? page.length : page.indexOf(to, start + from.length);
  return start === -1 || end === -1 ? undefined : page.slice(start, end);
}

/**
 * What became of a change, from that part as it was before the change left and as it is now.
 * A change that is not visible yet may still be applied later, unless the application itself has answered it.
 */
export function outcomeOf(
  { find }: FilledLookUp,
  before: string,
  after: string,
  { status }: Pick<StoredEffect, "status">,
): "applied" | "not-applied" | "unknown" {
  if (after === before)
    return status !== undefined && status <= 500 && !MAY_GO_ON.has(status) ? "not-applied" : "unknown";
  if (find === undefined) return "applied";
  const count = (part: string, text: string): number => part.split(text).length;
  return spellingsOf(find).some((text) => count(after, text) > count(before, text)) ? "applied" : "unknown";
}

const MAY_GO_ON: ReadonlySet<number> = new Set([202, 408]);

/** As it stands in text, JSON and HTML. */
function spellingsOf(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return [text, json, ascii, ascii.replaceAll("/", "\\/"), html, html.replaceAll('"', "&quot;")];
}
