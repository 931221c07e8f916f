import { LaneproofError, messageOf } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";
import { framesOf } from "../browser/contexts/frames.ts";
import { type FileList, listFiles } from "../browser/files/file-list.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { type PageStates, shownOrigin } from "./page-states.ts";
import type { LaneParts } from "./parts.ts";

/**
 * Lets a person answer a page's file input, from the lane's upload folders and its downloads. They choose by place in the
 * list, so no path comes from the console. A picker that is no input's could write, and is never answered.
 */
export async function chooseFiles(
  { browser, uploads, causes }: Pick<LaneParts, "browser" | "uploads" | "causes">,
  states: PageStates,
  { pageId, session }: { pageId: string; session: CdpSession },
  { backendNodeId, frameId, mode }: Protocol.Page.FileChooserOpenedEvent,
): Promise<void> {
  if (backendNodeId === undefined) return;
  const { frameTree } = await session.send("Page.getFrameTree");
  const origin = shownOrigin(framesOf(frameTree).find(({ id }) => id === frameId)?.url ?? "");
  const { attributes = [] } = (await session.send("DOM.describeNode", { backendNodeId })).node;
  const readable = browser.downloads.allowed ? await uploads.withDownloads() : uploads;
  const none = (note: string): FileList => ({ files: [], note });
  let list = attributes.some((name, at) => at % 2 === 0 && name === "webkitdirectory")
    ? none("The page asks for a whole folder, and only files can be chosen here.")
    : await listFiles(readable).catch((error: unknown) => none(messageOf(error)));
  const multiple = mode === "selectMultiple";

  while (!session.ended) {
    const { files: offered, note } = list;
    const files = offered.map(({ name, bytes }) => ({ name, bytes }));
    states.withdraw(({ kind }, id) => id === pageId && kind === "files");
    const answer = await states.ask(pageId, { kind: "files", origin, multiple, files, note });
    const chosen = (answer?.accept ? (answer.chosen ?? []) : []).flatMap((at) => offered[at] ?? []);
    if (chosen.length === 0) return;
    try {
      const paths = chosen.slice(0, multiple ? undefined : 1).map(async ({ path, name }) => {
        const real = await readable.resolve(path);
        if (real !== undefined) return real;
        throw new LaneproofError("UNAVAILABLE", `${name} is gone, or has left the lane's folders.`);
      });
      const input = { backendNodeId, files: await Promise.all(paths) };
      const noticed = causes.notice(pageId, { kind: "other", verb: "chose a file" }, true);
      return await session.send("DOM.setFileInputFiles", input).finally(noticed.answered);
    } catch (error) {
      if (!(error instanceof LaneproofError)) throw error;
      list = { ...list, note: error.message };
    }
  }
}
