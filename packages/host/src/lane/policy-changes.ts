import { alreadyGone } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

/**
 * The doors check the policy and the grants at each use. This applies a change of either to what is already open: held requests, WebSockets and
 * streams, idle CDP clients, pages, and Chromium's download setting. Returns the function that unsubscribes.
 */
export function applyPolicyChanges(
  { policy, grants, history, lease, effects, door, browser }: LaneParts,
  lane: { reconsider(): void; revoke(): void; closeLostPages(): void },
): () => void {
  let version = history.facts.policyVersion ?? undefined;
  let downloads = browser.downloads.allowed;

  const apply = (): void => {
    if (lease.state.kind === "released") return;
    const latest = policy.signed?.edition.version;
    if (latest !== undefined && latest !== version)
      history.add(lease.state.epoch, { kind: "policy", version: latest });
    version = latest;
    effects.reconsider();
    door.reconsider();
    lane.reconsider();
    if (policy.revoked) return lane.revoke();
    lane.closeLostPages();
    if (browser.downloads.allowed === downloads) return;
    downloads = browser.downloads.allowed;
    browser.rerouteDownloads().catch(alreadyGone);
  };

  const stop = policy.onChange(apply);
  grants.changes.on("narrowed", apply);
  apply();
  return stop;
}
