import { existsSync, readFileSync } from "node:fs";

/** This file is three folders below the package when installed, and four in the checkout. */
export const VERSION: string = ((): string => {
  for (const up of ["../../../", "../../../../"]) {
    const file = new URL(`${up}package.json`, import.meta.url);
    const found = existsSync(file)
      ? (JSON.parse(readFileSync(file, "utf8")) as { name?: string; version: string })
      : undefined;
    if (found?.name === "laneproof") return found.version;
  }
  return "unknown";
})();
