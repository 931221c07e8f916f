/** Finds a secret in what a server sends back. Texts are Latin-1, so that a character is a byte. */
export interface Echo {
  readonly value: string;
  /** Where an echo may start. */
  readonly start: RegExp;
  /** For each character, a sticky pattern for each of its spellings. One pattern for all would take seconds to compile. */
  readonly steps: readonly (readonly RegExp[])[];
  readonly base64: RegExp | undefined;
  /** No match is longer. */
  readonly longest: number;
  readonly spansLines: boolean;
}

/** Pages are full of these. Masking one would break the site, and spell the secret out. */
const COMMON = /^(admin|administrator|password|pass|root|test|user|guest|demo|secret|login|.{1,3})$/is;
/** The longest spelling of one UTF-16 unit: three bytes, each percent-encoded three times. */
const MOST_BYTES_OF_UNIT = 24;
/** The first character of each kind of escape may itself be escaped, as in JSON inside HTML. */
const PERCENTS = ["%", "%25", "%2525"];
const AMPERSANDS = ["(?:&|\\\\u0026|%26)", "&amp;"];
const BACKSLASH = "(?:\\\\|%5c)";
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\b": "b",
  "\f": "f",
};

export function canBeMasked(value: string, user: string | undefined): boolean {
  return !COMMON.test(value) && value.toLowerCase() !== user?.toLowerCase();
}

/** Whether a value is unlike a site's own words and numbers, so that it can be taken out of all of the site's answers. */
export function isDistinctive(value: string): boolean {
  return value.length >= 16 || (value.length >= 8 && !/^([a-z]+\d?|\d+)$/i.test(value));
}

/** A value as it is, in any mix of URL, HTML, JSON and script escapes, and in base64. */
export function echoOf(value: string): Echo {
  const inForm = String(new URLSearchParams([["", value]])).slice(1);
  const texts = new Set([value, inForm, JSON.stringify(value).slice(1, -1)]);
  const encoded = [...texts].flatMap(base64Forms);
  // A run of backslashes is one unit: taken one by one, they would have too many possible ends.
  const units: string[] = value.match(/\\+|[^]/gu) ?? [];
  const compiled = new Map(
    [...new Set(units)].map((unit) => [unit, spellingsOf(unit).map((one) => new RegExp(one, "iy"))]),
  );
  const start = units.slice(0, 2).map((unit) => `(?:${spellingsOf(unit).join("|")})`);
  return {
    value,
    start: new RegExp(`(?=${start.join("")})`, "gi"),
    steps: units.map((unit) => compiled.get(unit) ?? []),
    base64: encoded.length > 0 ? new RegExp(encoded.join("|"), "g") : undefined,
    longest: 2 * MOST_BYTES_OF_UNIT * value.length,
    spansLines: value.includes("\n"),
  };
}

/**
 * Replaces each echo in `text`. Unless it is the `last` of its stream, the end that may be the start of an echo is given
 * back as `rest`, to be put before the next text.
 */
export function maskEchoes(
  text: string,
  echoes: readonly Echo[],
  mask: string,
  last = true,
): { masked: string; rest: string } {
  const longest = Math.max(0, ...echoes.map((echo) => echo.longest));
  const lineStart = echoes.some(({ spansLines }) => spansLines) ? 0 : text.lastIndexOf("\n") + 1;
  const settled = last ? text.length : Math.max(lineStart, text.length - longest);
  const found = echoes
    .flatMap((echo) => matchesOf(echo, text))
    .filter(({ index }) => index < settled)
    .toSorted((a, b) => a.index - b.index);
  let masked = "";
  let from = 0;
  for (const { index, end } of found) {
    if (index >= from) masked += text.slice(from, index) + mask;
    from = Math.max(from, end);
  }
  return { masked: masked + text.slice(from, settled), rest: text.slice(Math.max(from, settled)) };
}

function matchesOf({ start, steps, base64 }: Echo, text: string): { index: number; end: number }[] {
  const found = [...(base64 ? text.matchAll(base64) : [])].map(({ index, 0: match }) => ({
    index,
    end: index + match.length,
  }));
  let from = 0;
  for (const { index } of text.matchAll(start)) {
    if (index < from) continue;
    let ends = [index];
    for (let at = 0; at < steps.length && ends.length > 0; at++)
      ends = afterStep(steps[at] ?? [], text, ends);
    if (ends.length === 0) continue;
    from = Math.max(...ends);
    found.push({ index, end: from });
  }
  return found;
}

function afterStep(spellings: readonly RegExp[], text: string, starts: readonly number[]): number[] {
  const ends = new Set<number>();
  for (const start of starts) {
    for (const spelling of spellings) {
      spelling.lastIndex = start;
      if (spelling.test(text)) ends.add(spelling.lastIndex);
    }
  }
  return [...ends];
}

/** No two ways to match at one place share a pattern, so that every possible end is found. */
function spellingsOf(unit: string): string[] {
  if (unit.startsWith("\\")) {
    const one = "(?:\\\\|%(?:25){0,2}5c|&#0{0,3}92;|&#x0{0,3}5c;|&bsol;)";
    const each = [one, `${one}{2}`, `${one}{4}`, `${one}{1,2}(?:u005c|x5c|134)`];
    return each.map((spelling) => `(?:${spelling}){${unit.length}}`);
  }
  const point = unit.codePointAt(0) ?? 0;
  const bytes = [...Buffer.from(unit)];
  if (/[a-z\d]/i.test(unit))
    return [`${unit}|%${hex(point)}|&#(?:0{0,3}${point}|x0{0,3}${hex(point)});|\\\\(?:u00|x)${hex(point)}`];
  const each = (spell: (byte: number) => string, joint = ""): string => bytes.map(spell).join(joint);
  const plain = [
    ...AMPERSANDS.map((sign) => `${sign}(?:#0{0,3}${point}|#x0{0,3}${hex(point, 1)}|[a-z]{2,8}\\d{0,2});`),
    ...PERCENTS.map((sign) => each((byte) => sign + hex(byte))),
    // UTF-8 that was read as Latin-1, and sent as UTF-8 again.
    ...(point > 0x7f ? [each((byte) => literal(String.fromCodePoint(byte)))] : []),
    literal(unit),
    ...(point > 0x7f && point <= 0xff ? [`\\x${hex(point)}|%${hex(point)}`] : []),
    ...(unit === " " ? ["\\+|%2b"] : []),
    ...(unit === "\n" ? ["\\r\\n"] : []),
  ];
  const again = `${BACKSLASH}{1,2}`;
  const afterBackslash = [
    unit
      .split("")
      .map((half) => `u${hex(half.charCodeAt(0), 4)}`)
      .join(again),
    each((byte) => `(?:x${hex(byte)}|${byte.toString(8).padStart(3, "0")})`, again),
    SHORT_ESCAPES[unit] ?? `u\\{${hex(point)}\\}`,
  ];
  return [...plain.map((one) => `${BACKSLASH}{0,3}(?:${one})`), `${again}(?:${afterBackslash.join("|")})`];
}

function literal(text: string): string {
  return [...Buffer.from(text)].map((byte) => `\\x${hex(byte)}`).join("");
}

/** Inside a longer text, a value has one of three forms. The characters at their ends also depend on its neighbours. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2].flatMap((before) => {
    const bits = 8 * (before + bytes.length);
    const whole = Buffer.concat([Buffer.alloc(before), bytes]).toString("base64");
    const own = whole.slice(Math.ceil((8 * before) / 6), Math.floor(bits / 6));
    // A shorter one would turn up by chance in any image.
    if (own.length < 7) return [];
    const spelled = own.replace(/[+/]/g, (sign) =>
      sign === "+"
        ? "(?:[+ -]|%2[bB]|&#43;|&#x2[bB];|\\\\u002[bB])"
        : "(?:[/_]|%2[fF]|&#47;|&#x2[fF];|\\\\/)",
    );
    return `${spelled}${bits % 6 === 0 ? "" : "[\\w+/-]?"}`;
  });
}

function hex(number: number, digits = 2): string {
  return number.toString(16).padStart(digits, "0");
}
