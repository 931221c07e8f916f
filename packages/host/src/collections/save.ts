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
import type { CollectionCall } from "./collection-call.ts";
import { openTab } from "./tabs.ts";

interface SaveRequest {
  readonly name: string;
  readonly tabIds: readonly string[];
  readonly revision?: number | undefined;
}

export async function save(
  call: CollectionCall,
  { name, tabIds, revision }: SaveRequest,
): Promise<{ collection: ShownCollection; revision: number }> {
  const content = await call.stage("preflight", () => contentOf(call, name, tabIds));
  await call.requireInspected("save", content);
  const saving = {
    owner: call.authorization.owner,
    content,
    revision,
    newId: `collection-${randomBytes(8).toString("hex")}`,
  };
  const { saved } = await call.stage("storage", (trace) =>
    call.store.file.update(async (collectionSet) => {
      call.recheck();
      const change = saveCollection(collectionSet, saving);
      await call.audit(
        "save",
        { collection: change.saved.id, revision: change.saved.revision, tabs: tabIds.length },
        trace,
      );
      call.recheck();
      return change;
    }),
  );
  return { collection: shown(saved), revision: saved.revision };
}

/** The caller's collections that this lane could restore now. The others are only counted. */
export async function list(
  call: CollectionCall,
): Promise<{ collections: ShownCollection[]; withheld: number; revision: number }> {
  const collectionSet = await call.read();
  const own = collectionsOf(collectionSet, call.authorization.owner);
  const approved = await call.stage("preflight", () =>
    own.filter(
      (one) =>
        screenContent(one) === undefined &&
        one.tabs.every(({ url }) => call.refusalToOpen(url) === undefined),
    ),
  );
  const blocked = await call.inspect("list", approved);
  const collections = approved.filter((_, at) => blocked[at] === undefined).map(shown);
  const withheld = own.length - collections.length;
  await call.audit("list", { revision: collectionSet.revision, shown: collections.length, withheld });
  call.recheck();
  return { collections, withheld, revision: collectionSet.revision };
}

export function shown({ id, name, revision, tabs, activeIndex }: Collection): ShownCollection {
  return { id, name, revision, tabs, activeIndex };
}

/** What is saved comes from the browser, never from the caller, who only chooses the tabs and the name. */
async function contentOf(call: CollectionCall, name: string, tabIds: readonly string[]): Promise<Content> {
  const open = await Promise.all(tabIds.map((id) => openTab(call.lane, id)));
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
  call.requireDestinations(content);
  return content;
}
