import { Cell, storedCell } from "./cell.ts";

/** Which page is shown: `#/lanes/ID/timeline?q=word` has the section, the rest of the path, and the query. */
export interface Address {
  readonly section: string;
  readonly path: readonly string[];
  readonly query: Readonly<Record<string, string | undefined>>;
}

/** Where this browser was last, so that a new sign-in link leads back there. */
const lastPage = storedCell(localStorage, "address", "");

export const address = new Cell(read());

export function hrefOf({ section, path = [], query = {} }: Partial<Address> & { section: string }): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const search = new URLSearchParams(given).toString();
  return `#/${[section, ...path].join("/")}${search && `?${search}`}`;
}

/** Goes to a page. With `replace`, Back skips the one that is left. */
export function go(to: Parameters<typeof hrefOf>[0], how: "push" | "replace" = "push"): void {
  if (hrefOf(to) !== location.hash) history[`${how}State`](null, "", hrefOf(to));
  follow();
}

/** Changes a filter of the page that is shown, and returns to the start of its list. */
export function filterBy(change: Address["query"]): void {
  go({ ...address.value, query: { ...address.value.query, before: undefined, ...change } }, "replace");
}

/** Takes a sign-in link's code out of the address. */
export function takeSignInCode(): string | undefined {
  const code = location.hash.startsWith("#/")
    ? null
    : new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return undefined;
  history.replaceState(null, "", location.pathname + lastPage.value);
  follow();
  return code;
}

function follow(): void {
  if (!location.hash.startsWith("#/") && location.hash !== "") return;
  lastPage.set(location.hash);
  address.set(read());
}

function read(): Address {
  const [, place = "", search = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // A part goes into the path of an API call, so it is a name or an id and nothing else.
  const [section = "", ...path] = place
    .split("/")
    .flatMap((part) => (part === "" ? [] : part.replace(/[^\w-]/g, "_")));
  return { section, path, query: Object.fromEntries(new URLSearchParams(search)) };
}

addEventListener("hashchange", follow);
