import { extname } from "node:path";
import { withoutTokens } from "@laneproof/core";

/** A name that is one plain, visible file on Linux, macOS and Windows, whatever the server suggested. */
export function safeFileName(suggested: string): string {
  const plain = suggested.replaceAll(/[\p{Cc}\p{Cf}/\\:*?"<>|]/gu, "_").replaceAll(/^[\s.]+|[\s.]+$/g, "");
  const extension = extname(plain).length <= 16 ? extname(plain) : "";
  const characters = Array.from(plain.slice(0, plain.length - extension.length));
  while (Buffer.byteLength(characters.join("")) > 180) characters.pop();
  const name = `${characters.join("") || "download"}${extension}`;
  return /^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i.test(name) ? `_${name}` : name;
}

/** Where the server names no file, Chromium takes the end of the path, and that may be a token. */
export function nameWithoutToken({
  url,
  suggestedFilename,
}: {
  url: string;
  suggestedFilename: string;
}): string {
  const path = URL.canParse(url) && url.startsWith("http") ? new URL(url).pathname : "";
  const last = path.slice(path.lastIndexOf("/") + 1);
  if (withoutTokens(path, "").endsWith(last)) return suggestedFilename;
  // Chromium decodes the name, and replaces what no file's name may have.
  const letters = (text: string): string => text.replace(/%[\da-f]{2}|[^a-z\d]/gi, "");
  if (!letters(suggestedFilename).startsWith(letters(last).slice(0, 8))) return suggestedFilename;
  return `download${/\.[a-z\d]{1,5}$/i.exec(suggestedFilename)?.[0] ?? ""}`;
}
