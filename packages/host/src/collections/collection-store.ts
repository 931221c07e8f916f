import { join } from "node:path";
import { Plans } from "@laneproof/core";
import { type AuditLog, CollectionFile, type Device } from "@laneproof/store";
import { Inspector } from "./inspection/inspector.ts";

/** What a host keeps for saved sessions. It touches the disk only when a tool or the operator asks. */
export interface CollectionStore {
  readonly file: CollectionFile;
  readonly plans: Plans;
  readonly inspector: Inspector;
  readonly audit: AuditLog;
}

export function openCollectionStore(
  stateDir: string,
  { device, audit }: { device: Device; audit: AuditLog },
  ca: readonly string[] = [],
): CollectionStore {
  const file = new CollectionFile({
    path: join(stateDir, "collections.enc"),
    key: device.key("collections"),
    device: device.id,
  });
  return { file, plans: new Plans(), inspector: new Inspector(ca), audit };
}
