import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { address, filterBy } from "../state/address.ts";
import { useCell } from "../state/cell.ts";

const TYPING_MS = 200;

/** Edits the address's `q`, once the typing pauses. */
export function SearchField({ label }: { label: string }): VNode {
  const { q = "" } = useCell(address).query;
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      filterBy({ q: typed });
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={typed ?? q}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}
