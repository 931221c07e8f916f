import { itemsOfList, readOrigins } from "@laneproof/core/browser";
import type { Form } from "./form.ts";
import { changedFields, rulesIn, rulesText, type Texts } from "./texts.ts";

/** Every other effect is laxer than these. */
const BY_STRICTNESS = ["change", "approve", "deny"];

/** One part as the person has it, and as the policy had it then. A part that they added has no `was`. */
export interface Edit {
  readonly was?: Texts | undefined;
  readonly is: Texts;
}
export type Edits = Readonly<Record<string, Edit | undefined>>;

/** An edit on the version in force. A field that clashes keeps the person's text, and its old `was`. */
export interface Carried extends Edit {
  /** The fields that both changed, in ways that do not go together. `removed` if one of them removed the part. */
  readonly clashes: readonly string[];
}

export type Choice = "mine" | "theirs" | "both";

/** A three-way merge. Undefined if nothing is left of the edit. `theirs` is the part in the version in force. */
export function carry({ was, is }: Edit, theirs: Texts | undefined): Carried | undefined {
  if (theirs === undefined)
    return was && is.removed ? undefined : { was, is, clashes: was ? ["removed"] : [] };
  const changed = changedFields(was ?? {}, theirs);
  if (is.removed && changed.length > 0) return was && { was, is, clashes: ["removed"] };

  const [base, merged] = [{ ...theirs }, { ...is }];
  const clashes: string[] = [];
  for (const field of changed) {
    const text = mergeField(field, was?.[field] ?? "", is[field] ?? "", theirs[field] ?? "");
    if (text === undefined) {
      clashes.push(field);
      base[field] = was?.[field];
    } else merged[field] = text;
  }
  return changedFields(merged, theirs).length === 0 ? undefined : { was: base, is: merged, clashes };
}

export function carryAll(edits: Edits, current: Form): Map<string, Carried> {
  return new Map(
    Object.entries(edits).flatMap(([id, edit]) => {
      const carried = edit && carry(edit, current.get(id));
      return carried ? [[id, carried]] : [];
    }),
  );
}

export function resolve(
  { was, is }: Edit,
  theirs: Texts | undefined,
  field: string,
  choice: Choice,
): Edit | undefined {
  if (field === "removed") return choice === "mine" ? { was: theirs, is } : undefined;
  const known = new Set([...ruleList(was?.rules), ...ruleList(theirs?.rules)]);
  const text = {
    mine: is[field],
    theirs: theirs?.[field],
    both: textOfRules([...ruleList(theirs?.rules), ...ruleList(is.rules).filter((rule) => !known.has(rule))]),
  }[choice];
  return { was: { ...was, [field]: theirs?.[field] }, is: { ...is, [field]: text } };
}

/** The edits that turn one form into another. */
export function editsBetween(before: Form, after: Form): Edits {
  return Object.fromEntries(
    [...after]
      .map(([id, is]) => [id, { was: before.get(id), is }] as const)
      .filter(([, { was, is }]) => !was || changedFields(was, is).length > 0),
  );
}

function mergeField(field: string, was: string, mine: string, theirs: string): string | undefined {
  if (mine === was || mine === theirs) return theirs;
  if (field === "rules") return mergeRules(ruleList(was), ruleList(mine), ruleList(theirs));
  if (/^(allow|resources|deny)$/.test(field)) {
    return mergeItems(was, mine, theirs, (item) => {
      const { origins } = readOrigins(item, field === "deny" ? "deny" : "allow");
      return origins.length > 0 ? origins : [item];
    });
  }
  // Not the devices: if each took out another one, the empty list would mean every device.
  if (/^(slots|secrets|features|scopes|roles)$/.test(field))
    return mergeItems(was, mine, theirs, (item) => [item.toLowerCase()]);
  return undefined;
}

/** Entries are compared by what they mean, so that another spelling brings back nothing that they took out. */
function mergeItems(
  was: string,
  mine: string,
  theirs: string,
  meanings: (item: string) => readonly string[],
): string {
  const meant = (text: string): Set<string> => new Set(itemsOfList(text).flatMap(meanings));
  const [had, have, got] = [meant(was), meant(mine), meant(theirs)];
  const keep = (text: string, stays: (one: string) => boolean): string[] =>
    itemsOfList(text).flatMap((item) => (meanings(item).every(stays) ? item : meanings(item).filter(stays)));
  return [
    ...keep(mine, (one) => got.has(one) || !had.has(one)),
    ...keep(theirs, (one) => !had.has(one) && !have.has(one)),
  ].join("\n");
}

/** The first rule that matches wins, so where both added at one place, theirs go first. */
function mergeRules(was: string[], mine: string[], theirs: string[]): string | undefined {
  if (textOfRules(mine) === textOfRules(theirs)) return textOfRules(theirs);
  const merged = [replay(was, theirs, mine), replay(was, mine, theirs)]
    .flatMap((rules) => (rules ? [[...new Set(rules)]] : []))
    .find(
      (rules) =>
        keepsOrder(was, mine, rules) && keepsOrder(was, theirs, rules) && !mayOverrule(was, theirs, rules),
    );
  return merged && textOfRules(merged);
}

/** Whether each two rules that one side put in an order are still in it. */
function keepsOrder(was: string[], side: string[], merged: string[]): boolean {
  const [old, now] = [orderOf(was), orderOf(merged)];
  const rules = [...new Set(side)];
  return rules.every((one, at) => rules.slice(at + 1).every((other) => old(one, other) || !now(other, one)));
}

/** Tells whether a list has both rules, the one before the other. */
function orderOf(list: string[]): (one: string, other: string) => boolean {
  const places = new Map([...new Set(list)].map((rule, at) => [rule, at]));
  return (one, other) => (places.get(one) ?? Infinity) < (places.get(other) ?? -1);
}

/** Whether a new rule of mine comes before a stricter new one of theirs. The two may match the same request. */
function mayOverrule(was: string[], theirs: string[], merged: string[]): boolean {
  const strictness = (rule: string): number => BY_STRICTNESS.indexOf(rulesIn(rule)[0]?.effect ?? "");
  let laxestOfMine = Infinity;
  for (const rule of merged.filter((one) => !was.includes(one))) {
    if (!theirs.includes(rule)) laxestOfMine = Math.min(laxestOfMine, strictness(rule));
    else if (strictness(rule) > laxestOfMine) return true;
  }
  return false;
}

/** Makes in `other` the change from `was` to `is`, if the rules that it touches are still there, and together. */
function replay(was: string[], is: string[], other: string[]): string[] | undefined {
  const shorter = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < shorter && was[head] === is[head]) head++;
  while (head + tail < shorter && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  const [gone, come] = [was.slice(head, was.length - tail), is.slice(head, is.length - tail)];
  if (gone.length > 0) {
    const at = other.findIndex((_, from) => gone.every((rule, step) => other[from + step] === rule));
    return at < 0 ? undefined : other.toSpliced(at, gone.length, ...come);
  }
  const after = head === 0 ? 0 : other.indexOf(was[head - 1] ?? "") + 1;
  return head > 0 && after === 0 ? undefined : other.toSpliced(after, 0, ...come);
}

function ruleList(text: string | undefined): string[] {
  return rulesIn(text).flatMap((rule) => (rule.removed ? [] : rulesText([rule])));
}

function textOfRules(list: readonly string[]): string {
  return rulesText(list.flatMap(rulesIn));
}
