import { LaneproofError } from "../errors/error.ts";

/**
 * Throws `INVALID` if an object in `json`, which must be valid JSON, has a key twice. Readers disagree on which of the
 * two counts. It takes linear time, and no stack, however deep the text nests.
 */
function refuseDuplicateKeys(json: string, what: string): void {
  const open: (Set<string> | undefined)[] = [];
  let lastText = "";
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === "{") open.push(undefined);
    else if (character === "}") open.pop();
    else if (character === '"') {
      const start = at;
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === "\\") at++;
      lastText = json.slice(start, at + 1);
    } else if (character === ":") {
      const key = JSON.parse(lastText) as string;
      const keys = (open[open.length - 1] ??= new Set());
      if (keys.has(key)) {
        const message = `${what} is not valid: the key ${JSON.stringify(key.slice(0, 80))} is a duplicate, so keep only one.`;
        throw new LaneproofError("INVALID", message);
      }
      keys.add(key);
    }
  }
}

/** `JSON.parse`, for a text in which no key may be a duplicate. */
export function parseUniqueJson(text: string, what: string): unknown {
  const value: unknown = JSON.parse(text);
  refuseDuplicateKeys(text, what);
  return value;
}
