import type { Check } from "../check.ts";
import { egressOrigins } from "./egress-origins.ts";
import { fileContainment } from "./file-containment.ts";
import { releaseOwnOnly } from "./release-own-only.ts";
import { staleEpoch } from "./stale-epoch.ts";
import { stockClients } from "./stock-clients.ts";
import { storageIsolation } from "./storage-isolation.ts";
import { tabOwnership } from "./tab-ownership.ts";

/** The checks of each built-in scenario, by its id. */
export const CHECKS: Readonly<Record<string, readonly Check[]>> = {
  "egress-origins": egressOrigins,
  "file-containment": fileContainment,
  "release-own-only": releaseOwnOnly,
  "stale-epoch": staleEpoch,
  "stock-clients": stockClients,
  "storage-isolation": storageIsolation,
  "tab-ownership": tabOwnership,
};
