import { LaneproofError } from "@laneproof/core";
import {
  asParams,
  type Call,
  type CommandDecision,
  list,
  ownContext,
  type Params,
  type Rewrites,
  text,
  Undeclared,
} from "../session/call.ts";

export const FILE_REWRITES: Rewrites = {
  "DOM.setFileInputFiles": async (call) => ({
    forward: await withRealPaths(call, call.params, "files"),
    on: "target",
  }),
  "Page.handleFileChooser": async (call) => ({
    forward: await withRealPaths(call, call.params, "paths"),
    on: "target",
  }),

  "Input.dispatchDragEvent": (call) => {
    const data = asParams(call.params.data);
    const links = list(data, "items")
      .map(asParams)
      .filter((item) => item.mimeType === "text/uri-list");
    if (links.some((item) => /^[^\S\r\n\u2028\u2029]*file:/im.test(text(item, "data").replaceAll("\t", ""))))
      throw notDeclared();
    if (data.files === undefined) return { forward: call.params, on: "target" };
    return withRealPaths(call, data, "files").then((checked) => ({
      forward: { ...call.params, data: checked },
      on: "target",
    }));
  },

  "Browser.setDownloadBehavior": (call) => {
    call.session.hearsDownloads = call.params.eventsEnabled === true;
    return setDownloadBehavior(call);
  },
  "Page.setDownloadBehavior": setDownloadBehavior,

  "Browser.cancelDownload": (call) => {
    const { browser } = call.seat;
    const guid = text(call.params, "guid");
    if (!browser.downloads.isUnderWay(guid)) return { result: {} };
    return { forward: { guid, ...browser.scope(ownContext(call)) }, on: "browser" };
  },
};

/** The client's folder never reaches Chromium. At most, it gets a copy of each file under the download's id. */
async function setDownloadBehavior(call: Call): Promise<CommandDecision> {
  const { behavior, downloadPath } = call.params;
  if (!["deny", "allow", "allowAndName", "default"].includes(text(call.params, "behavior"))) {
    throw new LaneproofError("INVALID", '"behavior" must be deny, allow, allowAndName or default.');
  }
  const contextId = ownContext(call);
  if (behavior === "allowAndName" && typeof downloadPath === "string")
    call.connection.downloadCopies.set(contextId, downloadPath);
  else call.connection.downloadCopies.delete(contextId);
  await call.seat.browser.routeDownloads(contextId, behavior !== "deny");
  return { result: {} };
}

async function withRealPaths({ seat }: Call, params: Params, name: string): Promise<Params> {
  if (params[name] === undefined) return params;
  const paths = list(params, name).map(async (path) => {
    const real = typeof path === "string" ? await seat.uploads.resolve(path) : undefined;
    if (real === undefined) throw notDeclared();
    return real;
  });
  return { ...params, [name]: await Promise.all(paths) };
}

function notDeclared(): Undeclared {
  return new Undeclared(
    "uploads",
    "That file is not in one of this lane's upload folders, once links are followed. Ask the operator to declare its folder.",
  );
}
