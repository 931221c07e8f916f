import type { Answer, OpenQuestion } from "@laneproof/core";
import type { ComponentChildren, VNode } from "preact";
import { useId, useRef } from "preact/hooks";
import { Decide } from "../../decide/decide.tsx";

export type Reply = (answer: Omit<Answer, "kind" | "question">) => void;

export interface QuestionProps<Kind extends OpenQuestion["kind"]> {
  readonly question: Extract<OpenQuestion, { kind: Kind }>;
  readonly reply: Reply;
}

interface CardProps {
  readonly title: string;
  readonly reply: Reply;
  /** The label of the button that accepts. Without one the card can only be closed. */
  readonly accept?: string | undefined;
  readonly mayAccept?: boolean;
  readonly cancel?: string | false;
  /** The page acts on a cancellation too. Otherwise it only leaves things as they are. */
  readonly cancelAnswers?: boolean;
  /** What accepting sends. */
  readonly answer?: (form: FormData) => Omit<Parameters<Reply>[0], "accept">;
  /** Accepting sends or loses something, so it takes the button itself, and Enter on the card does nothing. */
  readonly grave?: boolean;
  readonly children: ComponentChildren;
}

/** A question over the page. The focus goes to its field that is marked `data-first`, or else to the card. */
export function QuestionCard(props: CardProps): VNode {
  const { title, reply, accept, mayAccept = true, cancel = "Cancel", answer, grave, children } = props;
  const form = useRef<HTMLFormElement>(null);
  const bodyId = useId();
  const onKey = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (event.key === "Escape" && !event.repeat) reply({ accept: false });
    if (event.key !== "Enter" || (event.target as Element).matches("button")) return;
    event.preventDefault();
    if (!grave) form.current?.querySelector<HTMLElement>("[type=submit]")?.click();
  };
  return (
    <div
      class="question"
      role="alertdialog"
      aria-label={title}
      aria-describedby={bodyId}
      tabIndex={-1}
      onKeyDown={onKey}
    >
      <form ref={form} onSubmit={(event) => event.preventDefault()}>
        <strong>{title}</strong>
        <div id={bodyId} class="asked">
          {children}
        </div>
        <div class="buttons">
          {cancel && props.cancelAnswers && (
            <Decide subject={`${title} ${cancel}`} onDecide={() => reply({ accept: false })}>
              {cancel}
            </Decide>
          )}
          {cancel && !props.cancelAnswers && (
            <button type="button" onClick={() => reply({ accept: false })}>
              {cancel}
            </button>
          )}
          {accept !== undefined && (
            <Decide
              subject={title}
              class="primary"
              submits
              disabled={!mayAccept}
              onDecide={() => reply({ accept: true, ...answer?.(new FormData(form.current ?? undefined)) })}
            >
              {accept}
            </Decide>
          )}
        </div>
      </form>
    </div>
  );
}

export function textOf(form: FormData, name: string): string {
  return (form.get(name) as string | null) ?? "";
}
