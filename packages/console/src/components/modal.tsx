import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Decide } from "../decide/decide.tsx";

interface ModalProps {
  readonly title: string;
  readonly confirm: string;
  readonly children: ComponentChildren;
  /** If it throws, the dialog says why and stays open with all that was typed. So it does, silently, for `false`. */
  readonly onConfirm: (form: FormData) => Promise<unknown>;
  readonly onClose: () => void;
}

/** A modal form. The browser's own dialog keeps the focus in, and closes on Escape. */
export function Modal({ title, confirm, children, onConfirm, onClose }: ModalProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [refusal, setRefusal] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (): Promise<void> => {
    setRefusal("");
    try {
      if ((await onConfirm(new FormData(form.current ?? undefined))) !== false) dialog.current?.close();
    } catch (error) {
      setRefusal((error as Error).message);
    }
  };
  return (
    <dialog ref={dialog} aria-label={title} tabIndex={-1} onClose={onClose}>
      <form ref={form}>
        <h2>{title}</h2>
        {children}
        {refusal !== "" && (
          <p class="notice denied" role="alert">
            {refusal}
          </p>
        )}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <Decide subject={`${title} ${confirm}`} class="primary" submits onDecide={submit}>
            {confirm}
          </Decide>
        </div>
      </form>
    </dialog>
  );
}
