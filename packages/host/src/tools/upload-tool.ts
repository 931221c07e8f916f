import { stat } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import { LaneproofError } from "@laneproof/core";
import type { ElementHandle, FileChooser, Locator, Page } from "playwright-core";
import { Type } from "typebox";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { unlessAborted } from "../runtime/signals.ts";
import { defineAction } from "./acting.ts";
import { fieldOf } from "./fields.ts";
import { Selector } from "./locate.ts";
import { OBSTACLES } from "./obstacles.ts";
import { type Field, getField } from "./page/get-field.ts";
import type { PageAction } from "./page-action.ts";
import type { Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

/** How long a click gets to open a file chooser. */
const CHOOSER_MS = 5000;

export const upload: Tool = defineAction({
  name: "upload",
  description:
    "Chooses files for a file input, even a hidden one, or clicks the button that asks for them and chooses them. They must be in the lane's upload folders.",
  fields: {
    selector: Selector,
    paths: Type.Array(Type.String({ minLength: 1, maxLength: 4096 }), {
      maxItems: 100,
      description: "Absolute, or relative to an upload folder. None clears the choice.",
    }),
  },
  check: (call, { paths }) => allowedFiles(call, paths),
  async run(action, page, { selector, paths }) {
    const files = await allowedFiles(action.call, paths);
    let field!: Field;
    const element = await action.element(page, selector, async (found) => {
      field = await fieldOf(action, found);
      return field.disabled ? OBSTACLES.disabled : undefined;
    });
    const chosen = field.kind === "file" ? undefined : (await openChooser(action, page, element)).element();
    await requireFit(chosen ? await (chosen as ElementHandle<Element>).evaluate(getField) : field, files);
    await action.step((options) => {
      // Playwright clears a choice by a script, which the driver does not know for input.
      action.dispatching();
      return (chosen ?? element).setInputFiles(files, options);
    });
  },
});

/** Playwright reads a path before the command door sees it, so each is checked here first. The door checks it again. */
async function allowedFiles(call: ToolCall, paths: readonly string[]): Promise<string[]> {
  const { uploads, terms, policy } = call.session.lane;
  const barred = policy.refusalOfFeature("uploads");
  if (barred) throw barred;
  const allowed = async (path: string, at: number): Promise<string> => {
    const candidates = isAbsolute(path)
      ? [resolve(path)]
      : terms.uploads.map((folder) => resolve(folder, path));
    for (const candidate of candidates) if (await uploads.allows(candidate)) return candidate;
    // The door records the refusal, and tells the operator. This names no element, so it can set nothing.
    await call.send("DOM.setFileInputFiles", { files: [candidates[0] ?? path] }).catch(alreadyGone);
    const folders = terms.uploads.map((folder) => JSON.stringify(folder)).join(", ");
    const readable = terms.publicUploadsOnly ? ", or not every user may read it" : "";
    throw new LaneproofError(
      "SCOPE_DENIED",
      folders === ""
        ? "Nothing was done. This lane has no upload folder. Ask the operator for a lane with --uploads DIR."
        : `Nothing was done. "paths[${at}]" does not exist${readable}, or is outside this lane's upload folders once links are followed. Give a file in ${folders}.`,
    );
  };
  const files: string[] = [];
  for (const [at, path] of paths.entries()) files.push(await allowed(path, at));
  return files;
}

async function openChooser(action: PageAction, page: Page, button: Locator): Promise<FileChooser> {
  let opened: (chooser: FileChooser) => void = () => undefined;
  const opening = new Promise<FileChooser>((open) => (opened = open));
  page.on("filechooser", opened);
  action.call.atEnd(() => page.off("filechooser", opened));
  await action.step((options) => button.click(options));
  const why =
    "The element was clicked, but asked for no file. Name the file input, or the button that asks for one.";
  const chooser = await action.waitFor(why, within(CHOOSER_MS, unlessAborted(opening, action.signal)));
  if (chooser === "late") throw action.stopped(why);
  return chooser;
}

async function requireFit({ multiple, folder }: Field, files: readonly string[]): Promise<void> {
  const folders = (await Promise.all(files.map((file) => stat(file)))).filter((one) => one.isDirectory());
  if (folder && (files.length !== 1 || folders.length === 0))
    throw new LaneproofError("INVALID", "This input takes one folder. Give its path.");
  if (!folder && folders.length > 0)
    throw new LaneproofError("INVALID", "This input takes no folder. Give the paths of files.");
  if (!folder && !multiple && files.length > 1)
    throw new LaneproofError("INVALID", "This input takes one file. Give one path.");
}
