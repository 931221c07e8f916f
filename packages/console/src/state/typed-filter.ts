import { useLayoutEffect, useState } from "preact/hooks";
import { address, filterBy } from "./address.ts";
import { useCell } from "./cell.ts";

const TYPING_MS = 200;

interface FilterAttributes {
  readonly value: string;
  readonly maxLength: number;
  readonly onInput: (event: { currentTarget: { value: string } }) => void;
  readonly onChange: () => void;
}

/** The attributes of a field that edits one filter of the address, once the typing pauses. */
export function useTypedFilter(name: string): FilterAttributes {
  const applied = useCell(address).query[name] ?? "";
  const [typed, setTyped] = useState<string>();
  const apply = (): void => {
    if (typed === undefined) return;
    filterBy({ [name]: typed });
    setTyped(undefined);
  };
  // A plain effect is cleaned up after the next paint, and until then its timer could undo a later key.
  useLayoutEffect(() => {
    const timer = setTimeout(apply, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return {
    value: typed ?? applied,
    maxLength: 200,
    onInput: ({ currentTarget }) => setTyped(currentTarget.value),
    onChange: apply,
  };
}
