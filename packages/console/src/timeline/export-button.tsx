import type { VNode } from "preact";
import { call, problem } from "../host/api.ts";

/** A browser reads a blob after the click has returned. */
const KEEP_BLOB_MS = 60_000;

/** Saves a lane's record, byte for byte as the API gives it. */
export function ExportButton({ id, ended }: { id: string; ended: boolean }): VNode {
  const save = async (): Promise<void> => {
    const record = await call(`/v1/lanes/${id}/${ended ? "record" : "record-so-far"}`);
    const href = URL.createObjectURL(new Blob([JSON.stringify(record)], { type: "application/json" }));
    Object.assign(document.createElement("a"), {
      href,
      download: `${id}${ended ? "" : ".so-far"}.json`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MS);
  };
  return (
    <button onClick={() => void save().catch((error: Error) => problem.set(error.message))}>
      Export the record{!ended && " so far"}
    </button>
  );
}
