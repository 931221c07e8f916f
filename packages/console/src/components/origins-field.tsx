import { type OriginList, readOrigins, withoutPaths } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { Field, type FieldProps } from "./field.tsx";

/** Origins, typed as `--allow` or `--deny` takes them. It shows what they mean, by the host's own parser. */
export function OriginsField({ list, ...field }: FieldProps & { list?: OriginList }): VNode {
  const { origins, problems } = readOrigins(field.value, list);
  const cut = problems.length > 0 ? withoutPaths(field.value, list) : field.value;
  const meanings = list === "deny" ? origins.map(denialInWords) : origins;
  const spelledOut = meanings.join(" ") === field.value.trim().split(/\s+/).join(" ");
  return (
    <Field
      {...field}
      problems={problems.length > 0 ? problems : field.problems}
      hint={meanings.length === 0 || spelledOut ? field.hint : `Means ${meanings.join(", ")}`}
    >
      {cut !== field.value && (
        <button
          type="button"
          onClick={({ currentTarget }) => {
            currentTarget.parentElement?.querySelector<HTMLElement>("input, textarea")?.focus();
            field.onInput(cut);
          }}
        >
          Use the whole origin
        </button>
      )}
    </Field>
  );
}

function denialInWords(text: string): string {
  if (text.includes("://")) return text;
  return /:(\d+|\*)$/.test(text)
    ? `${text} (http and https)`
    : `${text} (every port, and the names below it)`;
}
