/// <reference lib="dom" />
// Each of these runs by itself, in an isolated world of a frame.
import type { ControlBox, Picker } from "@laneproof/core";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A frame's `box` is that of its content. */
export interface Reading {
  readonly box: ControlBox;
  readonly is: "frame" | "text" | "open" | "list" | "suggestions" | "other";
  readonly picker?: Picker;
}

/** The element at a point, or without one the element that has the focus. */
export function elementAt(point: Point | null): Element | null {
  const within = (root: DocumentOrShadowRoot): Element | null =>
    point ? root.elementFromPoint(point.x, point.y) : root.activeElement;
  let element = within(document);
  while (element?.shadowRoot) {
    const inner = within(element.shadowRoot);
    if (inner === null || inner === element) break;
    element = inner;
  }
  return element?.closest("select") ?? element;
}

export function readElement(this: HTMLElement): Reading {
  const [MOST_OPTIONS, MOST_LABEL] = [5000, 200];
  const { x, y, width, height } = this.getBoundingClientRect();
  const box = { x, y, width, height };
  const style = getComputedStyle(this);
  if (this.matches("iframe, frame")) {
    const left = this.clientLeft + Number.parseFloat(style.paddingLeft);
    const top = this.clientTop + Number.parseFloat(style.paddingTop);
    return { is: "frame", box: { ...box, x: x + left, y: y + top } };
  }
  if (!(this instanceof HTMLSelectElement || this instanceof HTMLInputElement))
    return { is: this.matches(":read-write") ? "text" : "other", box };

  const ownText = [...(this.labels?.[0]?.childNodes ?? [])].filter((node) => !node.contains(this));
  const named = this.ariaLabel ?? ownText.map((node) => node.textContent).join("");
  const label = named.trim().slice(0, MOST_LABEL);
  const listOf = (all: HTMLOptionElement[], multiple: boolean): Picker => ({
    kind: "options",
    label,
    multiple,
    more: Math.max(0, all.length - MOST_OPTIONS),
    options: all.slice(0, MOST_OPTIONS).map((one) => ({
      label: (one.closest("select") ? one.label : one.value).slice(0, MOST_LABEL),
      group: one.closest("optgroup")?.label.slice(0, MOST_LABEL),
      selected: one.selected,
      disabled: one.matches(":disabled"),
    })),
  });
  const shown = (list: HTMLSelectElement | HTMLDataListElement): HTMLOptionElement[] =>
    [...list.options].filter((one) => getComputedStyle(one).display !== "none");

  if (this instanceof HTMLSelectElement) {
    // A select with this appearance draws its list in the page.
    const open = this.matches(":open") && style.appearance !== "base-select";
    if (!open && (!this.multiple || this.disabled)) return { is: "other", box };
    return { is: open ? "open" : "list", box, picker: listOf(shown(this), this.multiple) };
  }
  const { type, value, min, max, step, list } = this;
  if (/^(date|time|datetime-local|month|week|color)$/.test(type)) {
    if (!this.matches(":open")) return { is: "other", box };
    return { is: "open", box, picker: { kind: "value", label, type, value, min, max, step } };
  }
  if (!this.matches(":read-write")) return { is: "other", box };
  return list?.options.length
    ? { is: "suggestions", box, picker: listOf([...list.options], false) }
    : { is: "text", box };
}

/** `chosen` has the place and label of each option as it was read. If the page has changed one since, this gives false. */
export function setElement(
  this: HTMLSelectElement | HTMLInputElement,
  chosen: [at: number, label: string][],
  text: string,
): boolean {
  const before = (): string =>
    this instanceof HTMLSelectElement
      ? [...this.selectedOptions].map(({ index }) => index).join()
      : this.value;
  const old = before();
  if (this instanceof HTMLSelectElement) {
    const shown = [...this.options].filter((one) => getComputedStyle(one).display !== "none");
    const same = chosen.every(([at, label]) => shown[at]?.label.slice(0, 200) === label);
    if (!this.isConnected || !same) return false;
    const wanted = new Set(chosen.map(([at]) => shown[at]));
    for (const one of this.multiple ? shown : wanted)
      if (one && !one.matches(":disabled")) one.selected = wanted.has(one);
  } else {
    const [at, label] = chosen[0] ?? [];
    const value = at === undefined ? text : this.list?.options[at]?.value;
    if (!this.isConnected || value === undefined || !value.startsWith(label ?? "")) return false;
    this.value = value;
  }
  if (before() === old) return true;
  this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.dispatchEvent(new Event("change", { bubbles: true }));
  return true;
}
