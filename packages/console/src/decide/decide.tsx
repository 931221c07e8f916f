import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { guard, judge } from "./gesture-guard.ts";
import { Gone } from "./steady-list.tsx";

interface DecideProps {
  /** Names all that a press decides on, such as an effect's id and the verb. With another, this is another button. */
  readonly subject: string;
  /** Until its promise has settled, the button takes no press. */
  readonly onDecide: () => unknown;
  readonly class?: string;
  readonly disabled?: boolean;
  /** Enter in a field of its form presses it too, and the form must be valid. */
  readonly submits?: boolean;
  readonly children: ComponentChildren;
}

/** Every button that sends, allows, refuses, ends or discards something. One gesture decides the thing that was read. */
export function Decide(props: DecideProps): VNode | null {
  return useContext(Gone) ? null : <GuardedButton key={props.subject} {...props} />;
}

function GuardedButton({ onDecide, disabled, submits, children, class: look }: DecideProps): VNode {
  const button = useRef<HTMLButtonElement>(null);
  const [settled, setSettled] = useState(false);
  const [state, setState] = useState<"idle" | "refused" | "busy">("idle");
  useLayoutEffect(() => (button.current ? guard(button.current, setSettled) : undefined), []);

  const press = async (target: HTMLButtonElement, event: MouseEvent): Promise<void> => {
    event.preventDefault();
    if (state === "busy" || (submits && target.form?.reportValidity() === false)) return;
    const verdict = judge(target, event);
    if (verdict === "unread") setState("refused");
    if (verdict !== "decides") return;
    setState("busy");
    try {
      await onDecide();
    } finally {
      setState("idle");
    }
  };
  const forget = (): void => setState((old) => (old === "refused" ? "idle" : old));
  return (
    <span class="decide">
      <button
        ref={button}
        type={submits ? "submit" : "button"}
        class={look}
        disabled={disabled}
        // Unlike `disabled`, this keeps the focus.
        aria-disabled={!settled || state === "busy"}
        onClick={(event) => void press(event.currentTarget, event)}
        onBlur={forget}
        onMouseLeave={forget}
      >
        {children}
      </button>
      {state === "refused" && (
        <span role="alert">
          This had only just come here, so nothing was done. Read it, then press again.
        </span>
      )}
    </span>
  );
}
