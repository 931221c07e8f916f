import { useLayoutEffect, useState } from "preact/hooks";

/** An observable value, to which components subscribe. */
export class Cell<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [, redraw] = useState({});
  useLayoutEffect(() => cell.subscribe(() => redraw({})), [cell]);
  return cell.value;
}

/** A cell that outlives a reload. In `localStorage`, the browser's other console tabs share it. */
export function storedCell<Value>(storage: Storage, name: string, empty: Value): Cell<Value> {
  const key = `laneproof.v1.${name}`;
  const read = (): Value => {
    try {
      return (JSON.parse(storage.getItem(key) ?? "null") as Value | null) ?? empty;
    } catch {
      return empty;
    }
  };
  const cell = new Cell(read());
  const show = cell.set.bind(cell);
  cell.set = (value) => {
    show(value);
    storage.setItem(key, JSON.stringify(value));
  };
  addEventListener("storage", (event) => {
    // Written back, it could overwrite what the other tab has stored since.
    if (event.storageArea === storage && event.key === key) show(read());
  });
  return cell;
}
