/** Gives the keyboard to the page that the person holds, or to the question that covers it. */
export function focusPage(): void {
  const view = document.querySelector(".live-view");
  const question = view?.querySelector<HTMLElement>(".question");
  const target = question
    ? (question.querySelector<HTMLElement>("[data-first]") ?? question)
    : view?.querySelector("textarea");
  target?.focus({ preventScroll: true });
}

/** The same, unless the person is busy with a decision or a field elsewhere in the console, or is choosing a tab by keys. */
export function offerFocusToPage(): void {
  const elsewhere = ".steady-list :focus, :is(input, textarea, select):focus:not(.panel *), dialog[open]";
  const choosing = !document.querySelector(".question") && document.querySelector("[role=tab]:focus-visible");
  if (!document.querySelector(elsewhere) && !choosing) focusPage();
}
