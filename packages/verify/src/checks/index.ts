import { accountStateShared } from "./account-state-shared.ts";
import { agentGrantsHistoryAdmin } from "./agent-grants-history-admin.ts";
import { AGENT_TASKS } from "./agent-tasks.ts";
import { approvalBeforeEffect } from "./approval-before-effect.ts";
import { backgroundExecution } from "./background-execution.ts";
import type { Check } from "./check.ts";
import { clipboardAndPickers } from "./clipboard-and-pickers.ts";
import { configurationEnforced } from "./configuration-enforced.ts";
import { crashRecovery } from "./crash-recovery.ts";
import { egressDeferred, egressOrigins } from "./egress-origins.ts";
import { expiryDuringSave } from "./expiry-during-save.ts";
import { collectionLimits } from "./collection-limits.ts";
import { slotStorage } from "./slot-storage.ts";
import { slotEgress } from "./slot-egress.ts";
import { toolBounds } from "./tool-bounds.ts";
import { fileContainment } from "./file-containment.ts";
import { foreignOriginData } from "./foreign-origin-data.ts";
import { leaseHistory } from "./history.ts";
import { humanTakeover } from "./human-takeover.ts";
import { multiHostHistory } from "./multi-host-history.ts";
import { noDuplicateEffect } from "./no-duplicate-effect.ts";
import { noSessionFallback } from "./no-session-fallback.ts";
import { pathTokens } from "./path-tokens.ts";
import { policyEnforced } from "./policy-enforced.ts";
import { policyReachesLanes } from "./policy-reaches-lanes.ts";
import { portableReleaseOwnOnly } from "./portable/release-own-only.ts";
import { portableStaleEpoch } from "./portable/stale-epoch.ts";
import { portableAdmittedWork } from "./portable/admitted-work.ts";
import { portableTimeoutOutcomes } from "./portable/timeout-outcomes.ts";
import { portableNoDuplicate } from "./portable/no-duplicate.ts";
import { portableNoFallback } from "./portable/no-fallback.ts";
import { portableBackground } from "./portable/background.ts";
import { portableActivationRace } from "./portable/activation-race.ts";
import { presentationReload } from "./presentation-reload.ts";
import { readinessOutcomes } from "./readiness-outcomes.ts";
import { recordConflict } from "./record-conflict.ts";
import { releaseOwnOnly } from "./release-own-only.ts";
import { restoreActivationRace } from "./restore-activation-race.ts";
import { runContainment } from "./run-containment.ts";
import { sessionAgentControlsNative } from "./session-agent-controls-native.ts";
import { sessionTabs } from "./session-tabs.ts";
import { slotExclusive } from "./slot-exclusive.ts";
import { staleEpoch } from "./stale-epoch.ts";
import { stockClients } from "./stock-clients.ts";
import { storageIsolation } from "./storage-isolation.ts";
import { tabOwnership } from "./tab-ownership.ts";
import { takeoverAdmittedWork } from "./takeover-admitted-work.ts";
import { takeoverLeftovers } from "./takeover-leftovers.ts";
import { telemetryHasNoContent } from "./telemetry-has-no-content.ts";
import { timeoutOutcomes } from "./timeout-outcomes.ts";
import { waysAroundTheDoor } from "./ways-around-the-door.ts";

/** The checks of each built-in scenario, by its id. */
export const CHECKS: Readonly<Record<string, readonly Check[]>> = {
  ...AGENT_TASKS,
  "declaration-enforced": configurationEnforced,
  "mcp-enforced": configurationEnforced,
  "policy-enforced": policyEnforced,
  "account-state-shared": accountStateShared,
  "agent-grants-history-admin": agentGrantsHistoryAdmin,
  "approval-before-effect": approvalBeforeEffect,
  "background-execution": backgroundExecution,
  "crash-recovery": crashRecovery,
  "egress-deferred": egressDeferred,
  "egress-origins": egressOrigins,
  "clipboard-and-pickers": clipboardAndPickers,
  "path-tokens": pathTokens,
  "expiry-during-save": expiryDuringSave,
  "collection-limits": collectionLimits,
  "slot-storage": slotStorage,
  "slot-egress": slotEgress,
  "tool-bounds": toolBounds,
  "file-containment": fileContainment,
  "foreign-origin-data": foreignOriginData,
  "human-takeover": humanTakeover,
  "lease-history": leaseHistory,
  "multi-host-history": multiHostHistory,
  "no-duplicate-effect": noDuplicateEffect,
  "portable-release-own-only": portableReleaseOwnOnly,
  "portable-stale-epoch": portableStaleEpoch,
  "portable-admitted-work": portableAdmittedWork,
  "portable-timeout-outcomes": portableTimeoutOutcomes,
  "portable-no-duplicate": portableNoDuplicate,
  "portable-no-fallback": portableNoFallback,
  "portable-background": portableBackground,
  "portable-activation-race": portableActivationRace,
  "presentation-reload": presentationReload,
  "policy-reaches-lanes": policyReachesLanes,
  "readiness-outcomes": readinessOutcomes,
  "no-session-fallback": noSessionFallback,
  "record-conflict": recordConflict,
  "release-own-only": releaseOwnOnly,
  "run-containment": runContainment,
  "slot-exclusive": slotExclusive,
  "session-agent-controls-native": sessionAgentControlsNative,
  "restore-activation-race": restoreActivationRace,
  "telemetry-has-no-content": telemetryHasNoContent,
  "session-tabs": sessionTabs,
  "stale-epoch": staleEpoch,
  "stock-clients": stockClients,
  "storage-isolation": storageIsolation,
  "tab-ownership": tabOwnership,
  "takeover-admitted-work": takeoverAdmittedWork,
  "takeover-leftovers": takeoverLeftovers,
  "timeout-outcomes": timeoutOutcomes,
  "ways-around-the-door": waysAroundTheDoor,
};
