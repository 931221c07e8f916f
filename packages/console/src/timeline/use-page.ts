import { useState } from "preact/hooks";
import { type Refusal, useAnswer } from "../host/api.ts";
import { address } from "../state/address.ts";
import { useCell } from "../state/cell.ts";

/** The page of a list that the address asks for, or else the host's refusal. */
export function usePage<Page>(
  list: string | undefined,
  filters: readonly string[],
): { page?: Page | undefined; refusal?: Refusal } {
  const { query } = useCell(address);
  const given = filters.flatMap((name) => (query[name] ? [[name, query[name]]] : []));
  const path = list && `${list}?${new URLSearchParams(given).toString()}`;
  const [refused, setRefused] = useState<{
    path: string | undefined;
    after: Page | undefined;
    refusal: Refusal;
  }>();
  const page: Page | undefined = useAnswer<Page>(path, (refusal) =>
    setRefused({ path, after: page, refusal }),
  );
  return refused && refused.path === path && refused.after === page ? { refusal: refused.refusal } : { page };
}
