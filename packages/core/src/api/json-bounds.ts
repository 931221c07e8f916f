const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
const MOST_OUTLINED = 100;

export interface JsonBounds {
  readonly depth: number;
  readonly values: number;
}

/**
 * Tells, without parsing, whether JSON is nested too deeply or has too many values: parsing either can block the
 * event loop for seconds. If so, `outline` is the same JSON with `0` for each list and object below its top.
 */
export function exceededBound(
  json: Buffer,
  most: JsonBounds,
): { bound: keyof JsonBounds; outline: string } | undefined {
  if (json.length <= Math.min(most.depth, most.values)) return undefined;
  let bound: keyof JsonBounds | undefined;
  let [depth, values, from] = [0, 0, 0];
  const kept: [number, number][] = [];
  let atTop = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) at = endOfString(json, at);
    else if (byte === COMMA) {
      if (++values > most.values) bound ??= "values";
      if (depth === 1) atTop++;
    } else if ((byte | 0x20) === 0x7b) {
      if (++depth > most.depth) bound ??= "depth";
      if (++values > most.values) bound ??= "values";
      if (depth === 2 && kept.length <= MOST_OUTLINED) kept.push([from, at]);
    } else if ((byte | 0x20) === 0x7d && --depth === 1) from = at + 1;
  }
  if (bound === undefined) return undefined;
  if (atTop > MOST_OUTLINED || depth !== 0) return { bound, outline: "" };
  return {
    bound,
    outline: [...kept, [from, json.length]]
      .map(([start, end]) => json.toString("utf8", start, end))
      .join("0"),
  };
}

function endOfString(json: Buffer, start: number): number {
  // A native search is far quicker for a file's worth of text, and far slower for each of many short ones.
  for (let at = start + 1, since = start; at < json.length; at++) {
    if (at - since > 64) {
      const quote = json.indexOf(QUOTE, at);
      if (quote === -1) break;
      let run = quote;
      while (run > at && json[run - 1] === BACKSLASH) run--;
      at = run;
      since = quote;
    }
    if (json[at] === QUOTE) return at;
    if (json[at] === BACKSLASH) at++;
  }
  return json.length;
}
