/// <reference lib="dom" />

export interface FieldOption {
  readonly label: string;
  readonly value: string;
  readonly disabled: boolean;
}

export interface Field {
  readonly kind: "text" | "select" | "checkbox" | "radio" | "file" | "frame" | "other";
  /** An input's `type`. */
  readonly type: string;
  readonly disabled: boolean;
  readonly readOnly: boolean;
  readonly multiple: boolean;
  /** Whether a file input takes a folder. */
  readonly folder: boolean;
  /** Whether the page draws a label in place of the input, so that a person clicks the label. */
  readonly behindLabel: boolean;
  readonly options: readonly FieldOption[];
}

/** What kind of control an element is, or the control that it labels. It calls only what the causes take for reading. */
export function getField(element: Element): Field {
  const isControl = element.matches("input, textarea, select, button, a, [role]");
  const control = (isControl ? element : (element.closest("label")?.control ?? element)) as HTMLInputElement;
  const tag = control.localName;
  const type = tag === "input" ? control.type : "";
  const role = control.getAttribute("role") ?? "";
  const kinds: [Field["kind"], boolean][] = [
    ["select", tag === "select"],
    ["file", type === "file"],
    ["frame", tag === "iframe" || tag === "frame"],
    ["checkbox", type === "checkbox" || ["checkbox", "switch", "menuitemcheckbox"].includes(role)],
    ["radio", type === "radio" || ["radio", "menuitemradio"].includes(role)],
    ["other", ["button", "submit", "reset", "image"].includes(type)],
    ["text", tag === "input" || tag === "textarea" || control.isContentEditable],
  ];
  const { width, height } = control.getBoundingClientRect();
  const { opacity, visibility, clip } = getComputedStyle(control);
  const unseen = width < 2 || height < 2 || opacity === "0" || visibility !== "visible" || clip !== "auto";
  const options = tag === "select" ? Array.from(control.querySelectorAll("option")) : [];
  return {
    kind: kinds.find(([, is]) => is)?.[0] ?? "other",
    type,
    disabled: control.matches(":disabled, [aria-disabled=true]"),
    readOnly: control.matches("input[readonly], textarea[readonly], [aria-readonly=true]"),
    multiple: control.hasAttribute("multiple"),
    folder: control.hasAttribute("webkitdirectory"),
    behindLabel: control === element && unseen && (control.labels?.length ?? 0) > 0,
    options: options.map((one) => ({
      label: one.label,
      value: one.value,
      disabled: one.matches(":disabled"),
    })),
  };
}

export function getLabel(input: HTMLInputElement): HTMLElement {
  return Array.from(input.labels ?? []).find((label) => label.getClientRects().length > 0) ?? input;
}

/** Whether a click in the middle of an input would land on it. */
export function isOnTop(input: Element): boolean {
  input.scrollIntoView({ block: "nearest", behavior: "instant" });
  const { x, y, width, height } = input.getBoundingClientRect();
  const root = input.getRootNode() as Document | ShadowRoot;
  return root.elementFromPoint(x + width / 2, y + height / 2) === input;
}

/** Whether an input would keep a value. It is tried on a copy, which the page does not hear of. */
export function isValueOf(element: Element, value: string): boolean {
  const input = element.matches("input") ? element : (element.closest("label")?.control ?? element);
  const copy = input.cloneNode() as HTMLInputElement;
  copy.value = value;
  if (copy.type === "range") return Number(copy.value) === Number(value);
  return copy.type === "color" ? copy.value === value.toLowerCase() : copy.value !== "" || value === "";
}
