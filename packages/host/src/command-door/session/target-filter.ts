import { asParams, list, type Params } from "./call.ts";

export type TargetFilter = (type: string) => boolean;

/** CDP's `filter`: the first entry that fits a type decides. Without one, all but tabs and the browser pass. */
export function parseTargetFilter(params: Params): TargetFilter {
  if (params.filter === undefined) return (type) => type !== "tab" && type !== "browser";
  const entries = list(params, "filter").map(asParams);
  return (type) => {
    const entry = entries.find((one) => one.type === undefined || one.type === type);
    return entry !== undefined && entry.exclude !== true;
  };
}
