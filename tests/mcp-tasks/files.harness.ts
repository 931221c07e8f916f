import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The files in and below a folder that hold this text. A running host may remove some meanwhile. */
export function filesWith(text, folder) {
  const entries = unlessAbsent(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesWith(text, path);
    return entry.isFile() && unlessAbsent(() => readFileSync(path))?.includes(text) ? [path] : [];
  });
}

/** How often a file has this text. 0 if there is no such file. */
export function times(text, ...path) {
  return (unlessAbsent(() => readFileSync(join(...path), "utf8")) ?? "").split(text).length - 1;
}

function unlessAbsent(read) {
  try {
    return read();
  } catch (error) {
    if (error.code === "ENOENT") return undefined;
    throw error;
  }
}
