import { alreadyGone } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

/**
 * The doors ask the policy at each use. This carries a change to what is not used again: held requests, open
 * WebSockets and streams, idle CDP clients, open pages, and Chromium's own setting for downloads. Returns the way to stop.
 */
export function applyPolicyChanges(
  { policy, history, lease, effects, door, browser }: LaneParts,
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
  apply();
  return stop;
}
