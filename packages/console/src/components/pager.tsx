import type { VNode } from "preact";
import { address, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";

/** The end of a list that is read a page at a time, newest first. The page is the address's `before`. */
export function Pager({ next, what }: { next: string | number | undefined; what: string }): VNode {
  const here = useCell(address);
  const pageAt = (before?: string): string => hrefOf({ ...here, query: { ...here.query, before } });
  return (
    <nav class="pager" aria-label={`Pages of ${what}`}>
      {here.query.before !== undefined && <a href={pageAt()}>Newest {what}</a>}
      {next === undefined ? (
        <span class="hint">There are no older {what}.</span>
      ) : (
        <a href={pageAt(String(next))}>Older {what}</a>
      )}
    </nav>
  );
}
