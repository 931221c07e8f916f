import type { VNode } from "preact";
import type { Carried } from "./carry.ts";
import { focusSoon } from "./focus.ts";
import type { Form, Problem } from "./form.ts";
import { idOf, LABELS, titleOf } from "./part.tsx";

export const SUMMARY = "policy-summary";

interface Entry {
  readonly text: string;
  /** The control that it leads to. */
  readonly target: string | undefined;
}

/** What stands between the edits and a draft, in the order of the form. Each line leads to its field. */
export function Summary(props: {
  form: Form;
  carried: ReadonlyMap<string, Carried>;
  problems: readonly Problem[];
}): VNode | null {
  const { form, carried, problems } = props;
  const place = (part: string, field: string): string => {
    const [name = "", position, inner = ""] = field.split(".");
    const label = position === undefined ? LABELS[name] : `rule ${Number(position) + 1}, ${LABELS[inner]}`;
    return [titleOf(part, form.get(part)), label].filter(Boolean).join(", ");
  };
  const clashes = [...carried].flatMap(([part, one]) =>
    one.clashes.map((field) => ({
      text: `${place(part, field)}: your change clashes with somebody else's. Choose one.`,
      target: idOf(part, `clash-${field}`),
    })),
  );
  const wrong = problems.map(({ part, field, message }): Entry => {
    const known = form.has(part) || part === "people";
    return known
      ? { text: `${place(part, field)}: ${message}`, target: idOf(part, field) }
      : { text: message, target: undefined };
  });
  const entries = [...clashes, ...wrong];
  if (entries.length === 0) return null;
  const count = entries.length === 1 ? "One thing needs" : `${entries.length} things need`;
  return (
    <div
      id={SUMMARY}
      class={`notice summary ${wrong.length > 0 ? "denied" : "warning"}`}
      role="alert"
      tabIndex={-1}
    >
      <strong>{count} your attention before this can be saved</strong>
      <ul>
        {entries.map(({ text, target }, at) => (
          <li key={at}>
            {target === undefined ? (
              text
            ) : (
              <a
                href={location.hash}
                onClick={(event) => {
                  event.preventDefault();
                  focusSoon(target);
                }}
              >
                {text}
              </a>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** The host lists problems by kind. A person mends them from the top of the page. */
export function inPageOrder(problems: readonly Problem[]): Problem[] {
  const order = new Map([...document.querySelectorAll(".editor [id]")].map(({ id }, at) => [id, at]));
  // A field that is folded away stands with its rule.
  const rank = ({ part, field }: Problem): number =>
    order.get(idOf(part, field)) ?? order.get(idOf(part, field.replace(/\w+$/, "up"))) ?? -1;
  return problems.toSorted((one, other) => rank(one) - rank(other));
}
