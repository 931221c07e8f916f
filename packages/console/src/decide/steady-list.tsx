import { type ComponentChildren, createContext, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** How long a list stays as it is after the pointer has left. A finger leaves at once. */
const LINGER_MS = 2000;

/** True inside an item that waits no more, and is only shown to keep its place. */
export const Gone = createContext(false);

interface SteadyListProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  /** Shown in place of a list with nothing in it. */
  readonly empty?: ComponentChildren;
  /** An item that is `gone` has no `Decide` buttons, and should say what became of it. */
  readonly children: (item: Item, gone: boolean) => ComponentChildren;
}

/**
 * A list of things to decide. While the pointer or the keyboard is in it, nothing changes place: an item that has gone
 * stays, none shrinks, and new ones join at the end.
 */
export function SteadyList<Item extends { readonly id: string }>(props: SteadyListProps<Item>): VNode {
  const list = useRef<HTMLUListElement>(null);
  const [shown] = useState(new Map<string, Item>());
  const [held, setHeld] = useState(false);
  const [pointer] = useState({ inside: false, timer: 0 });
  const present = new Set(props.items.map(({ id }) => id));
  if (!held) shown.clear();
  for (const item of props.items) shown.set(item.id, item);

  useLayoutEffect(() => {
    const rows = [...(list.current?.children ?? [])] as HTMLElement[];
    const heights = rows.map((row) => (held ? `${row.getBoundingClientRect().height}px` : ""));
    for (const [at, row] of rows.entries()) row.style.minHeight = heights[at] ?? "";
  });
  const release = (): void =>
    setHeld(pointer.inside || list.current?.matches(":has(:focus-visible)") === true);
  const hold = (inside: boolean): void => {
    pointer.inside = inside;
    setHeld(true);
    clearTimeout(pointer.timer);
    pointer.timer = window.setTimeout(release, LINGER_MS);
  };

  if (shown.size === 0) return <>{props.empty}</>;
  return (
    <ul
      ref={list}
      class="steady-list"
      aria-label={props.label}
      onPointerEnter={() => hold(true)}
      onPointerLeave={() => hold(false)}
      onFocusIn={() => hold(pointer.inside)}
      onFocusOut={() => hold(pointer.inside)}
    >
      {[...shown.values()].map((item) => (
        <li key={item.id} tabIndex={-1} data-gone={!present.has(item.id)}>
          <Gone.Provider value={!present.has(item.id)}>
            {props.children(item, !present.has(item.id))}
          </Gone.Provider>
        </li>
      ))}
    </ul>
  );
}

/** Whether the person is in the middle of something, so that no agent may change what they see. */
export function isOccupied(): boolean {
  const signs =
    "dialog[open], .steady-list:hover, .steady-list:focus-within, .decide:hover, main :is(form, .decide):focus-within";
  return document.querySelector(signs) !== null;
}
