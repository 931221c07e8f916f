import type { Finding, Witness } from "./history.ts";

/** A record of the history, with the JSON Pointer to it. */
export type Located<Item> = Item & { readonly pointer: string };

export function locate<Item>(list: string, items: readonly Item[]): Located<Item>[] {
  return items.map((item, at) => ({ ...item, pointer: `/${list}/${at}` }));
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group === undefined) groups.set(keyOf(item), [item]);
    else group.push(item);
  }
  return groups;
}

export function witnessOf(sentence: string, ...records: { readonly pointer: string }[]): Witness {
  return { sentence, records: records.map(({ pointer }) => pointer) };
}

export function findingOf(witness: Witness | undefined, exercised: boolean): Finding {
  if (witness !== undefined) return { result: "broken", witness };
  return { result: exercised ? "holds" : "not-exercised" };
}
