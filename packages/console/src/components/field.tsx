import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

export interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onInput: (text: string) => void;
  readonly id?: string;
  /** Its name in a form's data. */
  readonly name?: string;
  readonly placeholder?: string;
  readonly maxLength?: number;
  /** It takes several lines, and grows with them. */
  readonly multiline?: boolean;
  readonly onEnter?: () => void;
  /** What is wrong with it, in sentences. */
  readonly problems?: readonly string[];
  /** What its text means, or how to write it. */
  readonly hint?: ComponentChildren;
  readonly children?: ComponentChildren;
}

/** A text field with its label, and below it what is wrong or what it means. */
export function Field(props: FieldProps): VNode {
  const { label, value, name, placeholder, maxLength, problems = [], hint, onEnter } = props;
  const ownId = useId();
  const id = props.id ?? ownId;
  const control = {
    id,
    name,
    value,
    placeholder,
    maxLength,
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off" as const,
    ...describedBy(id, problems, Boolean(hint)),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => props.onInput(currentTarget.value),
  };
  return (
    <div class="text-field">
      <label for={id}>{label}</label>
      {props.multiline ? (
        <textarea rows={Math.min(8, value.split("\n").length)} {...control} />
      ) : (
        <input
          {...control}
          onKeyDown={({ key, isComposing }) => key === "Enter" && !isComposing && onEnter?.()}
        />
      )}
      <Remarks id={id} problems={problems} hint={hint} />
      {props.children}
    </div>
  );
}

/** The attributes that tie a control to its `Remarks`. */
export function describedBy(
  id: string,
  problems: readonly string[],
  hinted = false,
): { "aria-invalid"?: true; "aria-describedby"?: string } {
  if (problems.length > 0) return { "aria-invalid": true, "aria-describedby": `${id}-remarks` };
  return hinted ? { "aria-describedby": `${id}-remarks` } : {};
}

export function Remarks(props: {
  id: string;
  problems: readonly string[];
  hint?: ComponentChildren;
}): VNode | null {
  const { id, problems, hint } = props;
  if (problems.length === 0 && !hint) return null;
  return (
    <div id={`${id}-remarks`} class="remarks">
      {problems.map((problem) => (
        <p key={problem} class="wrong">
          {problem}
        </p>
      ))}
      {hint && <p>{hint}</p>}
    </div>
  );
}
