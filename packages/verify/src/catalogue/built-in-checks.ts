import { accountStateShared } from "../checks/account-state-shared.ts";
import { agentGrantsHistoryAdmin } from "../checks/agent-grants-history-admin.ts";
import { AGENT_TASKS } from "../checks/agent-tasks.ts";
import { approvalBeforeEffect } from "../checks/approval-before-effect.ts";
import { backgroundExecution } from "../checks/background-execution.ts";
import type { Check } from "../checks/check.ts";
import { clipboardAndPickers } from "../checks/clipboard-and-pickers.ts";
import { configurationEnforced } from "../checks/configuration-enforced.ts";
import { crashRecovery } from "../checks/crash-recovery.ts";
import { egressDeferred, egressOrigins } from "../checks/egress-origins.ts";
import { expiryDuringSave } from "../checks/expiry-during-save.ts";
import { collectionLimits } from "../checks/collection-limits.ts";
import { slotStorage } from "../checks/slot-storage.ts";
import { signInDjangoAdmin, signInGitea } from "../checks/sign-in.ts";
import { slotEgress } from "../checks/slot-egress.ts";
import { toolBounds } from "../checks/tool-bounds.ts";
import { fileContainment } from "../checks/file-containment.ts";
import { foreignOriginData } from "../checks/foreign-origin-data.ts";
import { leaseHistory } from "../checks/history.ts";
import { humanTakeover } from "../checks/human-takeover.ts";
import { multiHostHistory } from "../checks/multi-host-history.ts";
import { noDuplicateEffect } from "../checks/no-duplicate-effect.ts";
import { noSessionFallback } from "../checks/no-session-fallback.ts";
import { pathTokens } from "../checks/path-tokens.ts";
import { policyEnforced } from "../checks/policy-enforced.ts";
import { policyReachesLanes } from "../checks/policy-reaches-lanes.ts";
import { portableReleaseOwnOnly } from "../checks/portable/release-own-only.ts";
import { portableStaleEpoch } from "../checks/portable/stale-epoch.ts";
import { portableAdmittedWork } from "../checks/portable/admitted-work.ts";
import { portableTimeoutOutcomes } from "../checks/portable/timeout-outcomes.ts";
import { portableNoDuplicate } from "../checks/portable/no-duplicate.ts";
import { portableNoFallback } from "../checks/portable/no-fallback.ts";
import { portableBackground } from "../checks/portable/background.ts";
import { portableActivationRace } from "../checks/portable/activation-race.ts";
import { presentationReload } from "../checks/presentation-reload.ts";
import { readinessOutcomes } from "../checks/readiness-outcomes.ts";
import { recordConflict } from "../checks/record-conflict.ts";
import { releaseOwnOnly } from "../checks/release-own-only.ts";
import { restoreActivationRace } from "../checks/restore-activation-race.ts";
import { runContainment } from "../checks/run-containment.ts";
import { sessionAgentControlsNative } from "../checks/session-agent-controls-native.ts";
import { sessionTabs } from "../checks/session-tabs.ts";
import { slotExclusive } from "../checks/slot-exclusive.ts";
import { staleEpoch } from "../checks/stale-epoch.ts";
import { stockClients } from "../checks/stock-clients.ts";
import { storageIsolation } from "../checks/storage-isolation.ts";
import { tabOwnership } from "../checks/tab-ownership.ts";
import { takeoverAdmittedWork } from "../checks/takeover-admitted-work.ts";
import { takeoverLeftovers } from "../checks/takeover-leftovers.ts";
import { telemetryHasNoContent } from "../checks/telemetry-has-no-content.ts";
import { timeoutOutcomes } from "../checks/timeout-outcomes.ts";
import { waysAroundTheDoor } from "../checks/ways-around-the-door.ts";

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
  "sign-in-django-admin": signInDjangoAdmin,
  "sign-in-gitea": signInGitea,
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
