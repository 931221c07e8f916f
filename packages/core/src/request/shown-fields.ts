import type { ShownField } from "../schemas/effect.ts";
import { selectorTest, selectorValue } from "./action.ts";
import type { Field } from "./fields.ts";
import { isCredential, MASK, maskText } from "./masking.ts";
import { MESSAGE, type ParsedRequest } from "./parse.ts";
import { isOneTime, looksRandom, namesRecord, saysChange } from "./vocabulary.ts";

/** The names of some inputs of the form that was submitted, as its page gave them. */
export interface FormInputs {
  readonly passwords: readonly string[];
  /** The hidden inputs whose names no other input has. */
  readonly hidden?: readonly string[];
  /** Those that no longer have the value with which the page came. */
  readonly changed?: readonly string[];
}

interface Bounds {
  readonly fields: number;
  readonly characters: number;
}
const STORED: Bounds = { fields: 60, characters: 200 };
const MOST_NAME_CHARACTERS = 200;
/** A longer credential is no password, so its length tells a guesser nothing. */
const LONGEST_PASSWORD = 128;

/**
 * A request's decoded fields, for people.
 * - `open` may go into a record. It has names, and the values only of selectors and of short record numbers.
 * - `whole` is for whoever approves or looks up the effect. It has every value but credentials, and counts what it leaves out.
 */
export function showFields(
  request: ParsedRequest,
  form: FormInputs = { passwords: [] },
  most: Bounds = STORED,
): { open: ShownField[]; whole: ShownField[] } {
  const all = [...request.query, ...request.body.fields];
  const selects = selectorTest(all, request.method === MESSAGE);
  const changed = new Set(form.changed);
  const { given, counts } = withinBounds(all, changed, most.fields);
  const isSecret = secretTest(all, form.passwords);
  const open: ShownField[] = [];
  const whole: ShownField[] = [];
  for (const at of given) {
    const field = all[at] as Field;
    const { name, value, file } = field;
    const inQuery = at < request.query.length;
    const oneTime = isOneTime(name, value, inQuery) ? { oneTime: true as const } : {};
    const secret = isSecret(field, at);
    const passesForToken = oneTime.oneTime && file === undefined && looksOneTime(field, secret);
    // An empty value can be the whole message, as that of a button named "delete" is.
    const selecting = value === "" ? saysChange(name) || /\s/.test(name) : selects(field);
    whole.push({
      name: clipped(maskText(name.slice(0, 10 * MOST_NAME_CHARACTERS)), MOST_NAME_CHARACTERS),
      ...(secret ? masked(value, oneTime.oneTime && !passesForToken) : described(field, most.characters)),
      ...(passesForToken ? oneTime : oneTime.oneTime && { unlikeToken: true }),
      ...(inQuery && { inQuery }),
      ...(selecting && { selects: true }),
      ...(changed.has(name) ? { input: "changed" } : form.hidden?.includes(name) && { input: "hidden" }),
    });
    // A name with no value, or an odd one, is most likely a value itself.
    if (!/^[\w.$[\]-]{1,60}$/.test(name) || looksRandom(name) || value === "") continue;
    if (selecting) open.push({ name, value: value === "-1" ? value : selectorValue(value) });
    else if (!secret && namesRecord(name) && /^\d{1,7}$/.test(value)) open.push({ name, value });
    else open.push({ name, ...oneTime });
  }
  return { open, whole: [...whole, ...counts] };
}

/** The positions of the fields to show. In a long form most are empty or untouched, and must not crowd out the others. */
function withinBounds(
  all: readonly Field[],
  changed: ReadonlySet<string>,
  most: number,
): { given: number[]; counts: ShownField[] } {
  if (all.length <= most) return { given: [...all.keys()], counts: [] };
  const first: number[] = [];
  const filled: number[] = [];
  all.forEach(({ name, value, file }, at) => {
    if (changed.has(name) || (file?.bytes ?? 0) > 0) first.push(at);
    else if (value !== "") filled.push(at);
  });
  const given = [...first.slice(0, most), ...filled.slice(0, most)].slice(0, most).toSorted((a, b) => a - b);
  const count = (omitted: number, kind: string): ShownField[] =>
    omitted === 0 ? [] : [{ name: "…", value: `${omitted} ${kind} fields`, omitted }];
  const telling = first.length + filled.length;
  return {
    given,
    counts: [...count(telling - given.length, "more"), ...count(all.length - telling, "empty")],
  };
}

function secretTest(
  all: readonly Field[],
  passwords: readonly string[],
): (field: Field, at: number) => boolean {
  const typed = new Set(
    passwords.length === 0
      ? []
      : all.filter(({ name }) => passwords.includes(name)).map(({ value }) => value),
  );
  // Forms are often sent as a list of `{ "name": "password", "value": … }`, in either order.
  const isLabel = (field: Field | undefined): boolean => /(^|\.)name$/.test(field?.name ?? "");
  const isLabelled = ({ name }: Field, at: number): boolean => {
    if (!/(^|\.)value$/.test(name)) return false;
    const first = all.findIndex((one) => one.name === name);
    const label = all[isLabel(all[first - 1]) ? at - 1 : at + 1];
    return isLabel(label) && isCredential(label?.value ?? "");
  };
  return (field, at) => {
    const { name, key, value } = field;
    // A nested `code` or `key` is a secret only if it looks like one: it may as well be a program to run.
    const nested = /^[\w-]{4,}$/.test(value) && isCredential(key.slice(key.lastIndexOf(".") + 1));
    return value !== "" && (isCredential(name) || typed.has(value) || nested || isLabelled(field, at));
  };
}

/** A page chooses its fields' names, so a name alone must not get a value folded away. */
function looksOneTime({ name, value }: Field, secret: boolean): boolean {
  if (/referr?er$/i.test(name)) return /^(\/|https?:)\S*$/.test(value);
  if (/^[\d.:TZ+-]{0,40}$/.test(value)) return true;
  return /^[\w+/=.~|:%\\$!*-]+$/.test(value) && (value.length <= (secret ? 64 : 16) || looksRandom(value));
}

function masked(value: string, odd = false): Partial<ShownField> {
  return { value: MASK, ...((odd || value.length > LONGEST_PASSWORD) && { cut: value.length }) };
}

function described({ value, file }: Field, most: number): Partial<ShownField> {
  if (file !== undefined) {
    const name = clipped(value, MOST_NAME_CHARACTERS);
    const text = `[${name === "" ? "" : `the file ${JSON.stringify(name)}, `}${file.bytes} bytes]`;
    return { value: text, file: { name, bytes: file.bytes } };
  }
  const text = maskText(value.slice(0, 10 * most));
  const cut = Math.max(0, text.length - most) + Math.max(0, value.length - 10 * most);
  return cut === 0 ? { value: text } : { value: `${text.slice(0, most)}…`, cut };
}

function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}
