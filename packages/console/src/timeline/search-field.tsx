import type { VNode } from "preact";
import { useTypedFilter } from "../state/typed-filter.ts";

export function SearchField({ label }: { label: string }): VNode {
  return (
    <input type="search" aria-label={label} placeholder={label} spellcheck={false} {...useTypedFilter("q")} />
  );
}
