import type { Check } from "../check.ts";
import { accountStateShared } from "./account-state-shared.ts";
import { egressOrigins } from "./egress-origins.ts";
import { fileContainment } from "./file-containment.ts";
import { readinessOutcomes } from "./readiness-outcomes.ts";
import { noSessionFallback } from "./no-session-fallback.ts";
import { releaseOwnOnly } from "./release-own-only.ts";
import { slotExclusive } from "./slot-exclusive.ts";
import { staleEpoch } from "./stale-epoch.ts";
import { stockClients } from "./stock-clients.ts";
import { storageIsolation } from "./storage-isolation.ts";
import { tabOwnership } from "./tab-ownership.ts";

/** The checks of each built-in scenario, by its id. */
export const CHECKS: Readonly<Record<string, readonly Check[]>> = {
  "account-state-shared": accountStateShared,
  "egress-origins": egressOrigins,
  "file-containment": fileContainment,
  "readiness-outcomes": readinessOutcomes,
  "no-session-fallback": noSessionFallback,
  "release-own-only": releaseOwnOnly,
  "slot-exclusive": slotExclusive,
  "stale-epoch": staleEpoch,
  "stock-clients": stockClients,
  "storage-isolation": storageIsolation,
  "tab-ownership": tabOwnership,
};
