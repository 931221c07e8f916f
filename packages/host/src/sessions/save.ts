import { randomBytes } from "node:crypto";
import {
  type Collection,
  collectionsOf,
  type Content,
  requireScreened,
  saveCollection,
  screenContent,
  type ShownCollection,
} from "@laneproof/core";
import type { Errand } from "./errand.ts";
import { openTab } from "./tabs.ts";

export interface SaveRequest {
  readonly name: string;
  readonly tabIds: readonly string[];
  readonly revision?: number | undefined;
}

export async function save(
  errand: Errand,
  { name, tabIds, revision }: SaveRequest,
): Promise<{ collection: ShownCollection; revision: number }> {
  const content = await errand.stage("preflight", () => contentOf(errand, name, tabIds));
  await errand.requireInspected("save", content);
  const saving = {
    owner: errand.warrant.owner,
    content,
    revision,
    newId: `collection-${randomBytes(8).toString("hex")}`,
  };
  const { saved } = await errand.stage("storage", (trace) =>
    errand.parts.keeper.file.update(async (collectionSet) => {
      errand.recheck();
      const change = saveCollection(collectionSet, saving);
      await errand.audit(
        "save",
        { collection: change.saved.id, revision: change.saved.revision, tabs: tabIds.length },
        trace,
      );
      errand.recheck();
      return change;
    }),
  );
  return { collection: shown(saved), revision: saved.revision };
}

/** The caller's collections that this lane could restore now. The others are only counted. */
export async function list(
  errand: Errand,
): Promise<{ collections: ShownCollection[]; withheld: number; revision: number }> {
  const collectionSet = await errand.read();
  const own = collectionsOf(collectionSet, errand.warrant.owner);
  const approved = await errand.stage("preflight", () =>
    own.filter(
      (one) =>
        screenContent(one) === undefined &&
        one.tabs.every(({ url }) => errand.refusalToOpen(url) === undefined),
    ),
  );
  const blocked = await errand.inspect("list", approved);
  const collections = approved.filter((_, at) => blocked[at] === undefined).map(shown);
  const withheld = own.length - collections.length;
  await errand.audit("list", { revision: collectionSet.revision, shown: collections.length, withheld });
  errand.recheck();
  return { collections, withheld, revision: collectionSet.revision };
}

export function shown({ id, name, revision, tabs, activeIndex }: Collection): ShownCollection {
  return { id, name, revision, tabs, activeIndex };
}

/** What is saved comes from the browser, never from the caller, who only chooses the tabs and the name. */
async function contentOf(errand: Errand, name: string, tabIds: readonly string[]): Promise<Content> {
  const open = await Promise.all(tabIds.map((id) => openTab(errand.parts, id)));
  const tabs = open.map(({ url, title, group }) => ({ url, title, ...(group && { group }) }));
  const content = {
    name,
    tabs,
    activeIndex: Math.max(
      0,
      open.findIndex(({ active }) => active),
    ),
  };
  requireScreened(content);
  errand.requireDestinations(content);
  return content;
}
