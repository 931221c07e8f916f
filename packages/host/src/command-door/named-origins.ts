import { originIn, outsideTheLane, ownsStorage } from "@laneproof/core";
import type { Call } from "./session/call.ts";

/** The CDP domains whose methods can reach any origin's data by naming it, with no page of that origin. */
const STORAGE_DOMAINS = /^(CacheStorage|DOMStorage|FileSystem|IndexedDB|ServiceWorker|Storage)\./;
const ORIGIN_FIELDS = /^(origin|securityOrigin|issuerOrigin|ownerOrigin|storageKey|scopeURL|cacheId)$/;

/** Throws if a storage method names an origin that the lane may not visit. That includes `*`, which means all of them. */
export function requireOwnOrigins({ method, params, seat }: Call): void {
  if (!STORAGE_DOMAINS.test(method)) return;
  // Some are one level down, as in `storageId` and `storageBucket`.
  const fields = Object.entries(params).flatMap(([name, value]): [string, unknown][] =>
    typeof value === "object" && value !== null ? Object.entries(value) : [[name, value]],
  );
  for (const [name, value] of fields) {
    if (!ORIGIN_FIELDS.test(name) || value === undefined) continue;
    const text = typeof value === "string" ? value : "";
    // A cache's id is `storageKey|name`.
    const key = name === "cacheId" ? text.replace(/\|.*/s, "") : text;
    if (!ownsStorage(seat.origins.data(), key)) throw outsideTheLane(originIn(key));
  }
}
