const MARKER = /^(---|%YAML)(\s|$)/;
const ITEM = /^-(\s|$)/;
const KEY = /^([\p{L}\p{N}_$][\p{L}\p{N}_$./-]*|'[^']*') ?:(\s|$)/u;
const QUOTED_KEY = /^"[^"]*" ?:(\s|$)/;

/**
 * Whether a text that is not JSON is YAML in block style. Much broken JSON is valid YAML too, such as `{ name: a }`,
 * so a YAML parser cannot tell. This goes by how the lines start.
 */
export function looksLikeYaml(text: string): boolean {
  const lines = text.split(/[\r\n]+/).filter((line) => !/^\s*(#|\/\/|$)/.test(line));
  const [first = "", ...rest] = lines.map((line) => line.trim());
  if (MARKER.test(first) || ITEM.test(first)) return true;
  // JSON under a heading, or without its first line.
  if (/^([{[]|```)/.test(lines[1] ?? "") || count(text, "}") > count(text, "{")) return false;
  if (KEY.test(first)) return true;
  if (!QUOTED_KEY.test(first) || rest.length === 0) return false;
  return !lines.some((line) => line.trimEnd().endsWith(",")) && rest.some((line) => !/^[}\]]/.test(line));
}

function count(text: string, character: string): number {
  return text.split(character).length - 1;
}
