import type { ComponentChildren, VNode } from "preact";

interface ChoiceProps {
  readonly name: string;
  readonly value: string;
  readonly title: string;
  readonly defaultChecked?: boolean;
  readonly required?: boolean;
  readonly disabled?: boolean;
  readonly children: ComponentChildren;
}

/** A radio button, with what choosing it means. */
export function Choice({ title, children, ...radio }: ChoiceProps): VNode {
  return (
    <label class="choice">
      <input type="radio" {...radio} />
      <span>
        <strong>{title}</strong>
        <span class="hint">{children}</span>
      </span>
    </label>
  );
}
