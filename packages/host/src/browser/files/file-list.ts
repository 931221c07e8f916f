import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { OfferedFile } from "@laneproof/core";
import { alreadyGone } from "../../runtime/deadline.ts";
import { PARTIAL } from "./download-watch.ts";
import type { Uploads } from "./uploads.ts";

const MOST_ENTRIES = 2000;

export interface FileList {
  readonly files: readonly (OfferedFile & { readonly path: string })[];
  readonly note?: string | undefined;
}

/** The files that a lane may upload, those nearest to the top of its folders first. It enters no linked or hidden folder. */
export async function listFiles(uploads: Uploads): Promise<FileList> {
  const folders = uploads.folders().map((path) => ({ path, name: basename(path) }));
  if (folders.length === 0)
    return {
      files: [],
      note: "This lane has no upload folder and no downloads, so it has no file to give. Open a lane with --uploads FOLDER.",
    };
  const files = new Map<string, FileList["files"][number]>();
  let seen = 0;
  for (const folder of folders) {
    const entries = await readdir(folder.path, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.toSorted((a, b) => a.name.localeCompare(b.name))) {
      if (entry.name.startsWith(".") || entry.name.endsWith(PARTIAL)) continue;
      if (++seen > MOST_ENTRIES) {
        const note = `Only the first ${MOST_ENTRIES} entries are listed. Move a file to the top of its folder to find it here.`;
        return { files: [...files.values()], note };
      }
      const one = { path: join(folder.path, entry.name), name: `${folder.name}/${entry.name}` };
      if (entry.isDirectory()) folders.push(one);
      const stats = await stat(one.path).catch(alreadyGone);
      if (stats?.isFile() && !files.has(one.path) && (await uploads.allows(one.path)))
        files.set(one.path, { ...one, bytes: stats.size });
    }
  }
  const empty = `There is no file in the lane's folders. Put one in ${folders[0]?.path}, and choose again.`;
  return { files: [...files.values()], note: files.size === 0 ? empty : undefined };
}
