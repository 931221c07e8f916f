import { alreadyGone } from "../deadline.ts";
import type { Lane } from "../lane/lane.ts";

/**
 * The doors ask the policy at each use. This carries a change to what is not used again: held requests, open
 * WebSockets and streams, idle CDP clients, open pages, and Chromium's own setting for downloads.
 */
export function obeyPolicy(lane: Lane): void {
  const { mandate, journal, tenure, effects, door, browser } = lane.parts;
  let version = journal.facts.policyVersion ?? undefined;
  let downloads = browser.downloads.allowed;

  const obey = (): void => {
    if (tenure.state.kind === "released") return;
    const latest = mandate.policy?.edition.version;
    if (latest !== undefined && latest !== version)
      journal.add(tenure.state.epoch, { kind: "policy", version: latest });
    version = latest;
    effects.reconsider();
    door.reconsider();
    lane.clients.reconsider();
    if (mandate.revoked) return void lane.end("revoked").catch(alreadyGone);
    lane.reconsiderPages();
    if (browser.downloads.allowed === downloads) return;
    downloads = browser.downloads.allowed;
    browser.rerouteDownloads().catch(alreadyGone);
  };

  const stop = mandate.onChange(obey);
  void lane.ended.catch(alreadyGone).then(stop);
  obey();
}
