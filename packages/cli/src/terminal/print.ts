/** Makes text safe for a terminal: apart from line breaks, controls and direction overrides are spelled out. */
export function printable(text: string): string {
  return text.replaceAll(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escaped);
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Prints one line of results. A line break in it is spelled out, so that foreign text cannot forge a line. */
export function say(line = ""): void {
  process.stdout.write(`${printable(line).replaceAll("\n", escaped)}\n`);
}

/** Prints a message that is not a result, on standard error. */
export function warn(message: string): void {
  process.stderr.write(`laneproof: ${printable(message)}\n`);
}

export function sayJson(value: unknown): void {
  process.stdout.write(`${printable(JSON.stringify(value, null, 2))}\n`);
}

/** Prints rows in aligned columns. */
export function sayTable(rows: readonly (readonly string[])[]): void {
  for (const line of tableLines(rows)) say(line);
}

export function tableLines(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
