import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { LaneproofError } from "../errors/error.ts";

/**
 * The text of a file that a person saved: UTF-8, or what its BOM says (UTF-8, UTF-16LE or UTF-16BE).
 * Throws `INVALID` for any other encoding, and guesses none. `what` names the file.
 */
export function decodeText(bytes: Uint8Array, what: string): string {
  const text = legacyHookDecode(bytes, "utf-8");
  const refuse = (at: number, problem: string): never => {
    const message = `${what} is not readable text: on line ${lineAt(text, at)}, it has ${problem}, so save it as UTF-8.`;
    throw new LaneproofError("INVALID", message);
  };
  const zero = text.indexOf("\0");
  if (zero >= 0) refuse(zero, "a zero byte, as in a binary file or in UTF-16 without a BOM");
  // The decoder puts U+FFFD in the place of invalid bytes.
  const invalid = text.indexOf("\ufffd");
  if (invalid >= 0)
    refuse(invalid, "bytes of another encoding, such as Windows-1252 (or the character U+FFFD)");
  return text;
}

/** For files that programs write and sign: UTF-8 only, and a BOM stays in the text. */
export function decodeStrictUtf8(bytes: Uint8Array, what: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (cause) {
    throw new LaneproofError("INVALID", `${what} is not readable text: save it as UTF-8.`, { cause });
  }
}

/** For JSON whose strings a web page chose: spells U+FFFD as an escape, if the bytes are valid and so it is no sign of damage. */
export function escapeReplacementCharacters(bytes: Uint8Array): Uint8Array {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    return new TextEncoder().encode(text.replaceAll("\ufffd", "\\ufffd"));
  } catch {
    return bytes;
  }
}

/** The line, counted from 1, that has this offset. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}
