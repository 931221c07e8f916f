import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { filesUnder } from "../scripts/tool.js";

/** What `npm pack` takes from a built checkout. The test of installation holds the real tarball to this. */
export function shippedFiles(checkout): string[] {
  const { files } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  return ["LICENSE", "README.md", "package.json", ...files].flatMap((name) =>
    statSync(join(checkout, name)).isDirectory()
      ? filesUnder(join(checkout, name)).map((file) => `${name}/${file}`)
      : [name],
  );
}
