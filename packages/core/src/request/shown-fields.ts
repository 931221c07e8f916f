import type { ShownField } from "../schemas/effect.ts";
import { selectorTest, selectorValue } from "./action.ts";
import type { Field } from "./fields.ts";
import { isCredential, MASK, maskText } from "./masking.ts";
import { MESSAGE, type ParsedRequest } from "./parse.ts";
import { isOneTime, looksRandom, namesRecord } from "./vocabulary.ts";

const MOST_FIELDS = 60;
const MOST_VALUE_CHARACTERS = 200;

/**
 * A request's decoded fields, for people.
 * - `open` may go into a record. It has names, and the values only of selectors and of short record numbers.
 * - `whole` is for whoever approves or looks up the effect. It has every value but credentials.
 * `passwords` names the password inputs of the form that was submitted.
 */
export function showFields(
  request: ParsedRequest,
  passwords: readonly string[] = [],
): { open: ShownField[]; whole: ShownField[] } {
  const all = [...request.query, ...request.body.fields];
  const selects = selectorTest(all, request.method === MESSAGE);
  const open: ShownField[] = [];
  const whole: ShownField[] = [];
  // In a long form most fields are empty, and must not crowd out the others.
  const given = all.length > MOST_FIELDS ? all.filter(({ value }) => value !== "") : all;
  given.slice(0, MOST_FIELDS).forEach((field, at) => {
    const { name, value } = field;
    const oneTime = isOneTime(name, value, request.query.includes(field)) ? { oneTime: true as const } : {};
    const before = given[at - 1];
    // Forms are often sent as a list of `{ "name": "password", "value": … }`.
    const labelled =
      /(^|\.)value$/.test(name) &&
      /(^|\.)name$/.test(before?.name ?? "") &&
      isCredential(before?.value ?? "");
    // A nested `code` or `key` is a secret only if it looks like one: it may as well be a program to run.
    const nested = /^[\w-]{4,}$/.test(value) && isCredential(field.key.slice(field.key.lastIndexOf(".") + 1));
    const secret = isCredential(name) || passwords.includes(name) || labelled || nested;
    // A name with no value, or an odd one, is most likely a value itself.
    const isName = /^[\w.$[\]-]{1,60}$/.test(name) && !looksRandom(name) && value !== "";
    whole.push({ name: clipped(name), value: secret ? MASK : described(field), ...oneTime });
    if (!isName) return;
    if (selects(field)) open.push({ name, value: value === "-1" ? value : selectorValue(value) });
    else if (!secret && namesRecord(name) && /^\d{1,7}$/.test(value)) open.push({ name, value });
    else open.push({ name, ...oneTime });
  });
  if (given.length > MOST_FIELDS)
    whole.push({ name: "…", value: `${given.length - MOST_FIELDS} more fields` });
  return { open, whole };
}

function described({ value, file }: Field): string {
  if (file === undefined) return clipped(maskText(value.slice(0, 10 * MOST_VALUE_CHARACTERS)));
  return `[${value === "" ? "" : `the file ${JSON.stringify(clipped(value))}, `}${file.bytes} bytes]`;
}

function clipped(text: string): string {
  return text.length > MOST_VALUE_CHARACTERS ? `${text.slice(0, MOST_VALUE_CHARACTERS)}…` : text;
}
