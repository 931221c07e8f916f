import { existsSync, readFileSync } from "node:fs";

/** This file is two folders below the package when installed, and three in the checkout. */
export const VERSION: string = ((): string => {
  for (const up of ["../../", "../../../"]) {
    const file = new URL(`${up}package.json`, import.meta.url);
    const found = existsSync(file)
      ? (JSON.parse(readFileSync(file, "utf8")) as { name?: string; version: string })
      : undefined;
    if (found?.name === "laneproof") return found.version;
  }
  return "unknown";
})();
