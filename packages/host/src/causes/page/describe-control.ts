/// <reference lib="dom" />
import type { Form } from "@laneproof/core";

export interface Control {
  readonly label: string;
  readonly title: string;
  /** Where it is in its document. */
  readonly path: string;
  /** Whether one types in it. */
  readonly isField: boolean;
  readonly form: Form;
}

/** Runs in a page, and describes what is at a point, or else what has the focus. It returns nothing that was typed. */
export function describeControl(point: { x: number; y: number } | null): Control {
  let [x, y] = [point?.x ?? 0, point?.y ?? 0];
  const within = (root: DocumentOrShadowRoot | null | undefined): Element | null | undefined =>
    point ? root?.elementFromPoint(x, y) : root?.activeElement;
  let found = within(document);
  for (let depth = 0; found && depth < 20; depth++) {
    const frame = (found as HTMLIFrameElement).contentDocument;
    const { left, top } = frame ? found.getBoundingClientRect() : { left: 0, top: 0 };
    [x, y] = [x - left, y - top];
    const inner = within(frame ?? found.shadowRoot);
    if (!inner || inner === found) break;
    found = inner;
  }
  const element = (found?.closest(
    "button, a, input, select, textarea, label, summary, [role=button], [role^=menuitem], [role=tab], [role=option], [role=link]",
  ) ?? found) as Partial<HTMLInputElement> | null | undefined;

  const isButton = element?.localName === "input" && /^(submit|button|reset)$/.test(element.type ?? "");
  const editable = "textarea, select, [contenteditable]";
  const holdsTyping = element?.closest?.(editable) ?? element?.querySelector?.(editable);
  // A large element's text is page content, not a label.
  const text =
    holdsTyping || (element?.textContent?.length ?? 0) > 500
      ? ""
      : (element?.innerText ?? element?.textContent);
  const labels = [
    element?.getAttribute?.("aria-label"),
    isButton ? element?.value : element?.labels?.[0]?.firstChild?.textContent,
    (text?.trim().length ?? 0) > 80 ? "" : text,
    ...["title", "alt", "placeholder", "name"].map((name) => element?.getAttribute?.(name)),
  ];

  const path: number[] = [];
  for (let at = element as Element | null | undefined; at?.parentElement; at = at.parentElement)
    path.push(Array.prototype.indexOf.call(at.parentElement.children, at));
  const inputs = Array.from(element?.form?.querySelectorAll<HTMLInputElement>("input, textarea") ?? []).slice(
    0,
    200,
  );
  const isUnique = ({ name, ownerDocument }: HTMLInputElement): boolean =>
    ownerDocument.getElementsByName(name).length === 1;
  const isChanged = (input: HTMLInputElement | HTMLSelectElement): boolean => {
    if ("options" in input) {
      const options = Array.from(input.options);
      return options.some((one) => one.defaultSelected) || input.multiple
        ? options.some((one) => one.selected !== one.defaultSelected)
        : input.selectedIndex > 0;
    }
    return /^(checkbox|radio)$/.test(input.type)
      ? input.checked !== input.defaultChecked
      : input.value !== input.defaultValue;
  };
  const lists = Array.from(element?.form?.querySelectorAll("select") ?? []).slice(0, 200);
  return {
    label: labels.find((label) => label?.trim())?.slice(0, 200) ?? "",
    title: document.title.slice(0, 200),
    path: path.join("."),
    isField: element?.matches?.(":read-write") ?? false,
    form: {
      passwords: inputs.filter(({ type }) => type === "password").map(({ name }) => name),
      hidden: inputs.filter((input) => input.type === "hidden" && isUnique(input)).map(({ name }) => name),
      changed: [...inputs, ...lists].filter(isChanged).map(({ name }) => name),
      typable: inputs.filter(({ type }) => !/^(hidden|checkbox|radio|submit|button|reset|image)$/.test(type))
        .length,
    },
  };
}
