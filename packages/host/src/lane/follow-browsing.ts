import type { BrowsingEvent, Outgoing } from "@laneproof/core";
import { keepLatest } from "../runtime/keep-latest.ts";
import { LIMITS } from "../runtime/limits.ts";
import { addressToKeep } from "./browsing-log.ts";
import type { LaneParts } from "./parts.ts";

/** Logs the pages that a lane shows and the dialogs that they open. */
export function followBrowsing({ browser, gate, history, lease, takeover }: LaneParts): void {
  /** The address of each page that shows a site. */
  const shown = new Map<string, string>();
  /** Where a page would show the door's own answer, which is no visit. The history has those by origin. */
  const turnedBack = new Map<string, true>();

  const log = (kind: BrowsingEvent["kind"], address: string | undefined): void => {
    // During a handoff it is the host that loads pages. An agent can read the record, so a person's addresses stay out.
    if ("holder" in lease.state)
      history.browsing.add(lease.state.epoch, kind, takeover.current ? undefined : address);
  };
  const noteTurnedBack = ({ purpose, url }: Outgoing): void => {
    if (purpose === "navigation") keepLatest(turnedBack, LIMITS.pages, url.href, () => true);
  };
  gate.refusals.on("refused", noteTurnedBack);
  gate.failures.on("failed", noteTurnedBack);
  gate.departures.on("left", ({ url }) => turnedBack.size > 0 && turnedBack.delete(url.href));

  browser.on("committed", (pageId, href) => {
    const address = turnedBack.has(href) ? undefined : addressToKeep(href);
    if (address === undefined) return void shown.delete(pageId);
    shown.set(pageId, address);
    log("page", address);
  });
  browser.on("moved", (pageId, href) => {
    const address = shown.has(pageId) ? addressToKeep(href) : undefined;
    if (address === undefined || address === shown.get(pageId)) return;
    shown.set(pageId, address);
    log("page", address);
  });
  browser.on("dialog", (pageId) => {
    const dialog = browser.dialogs.get(pageId);
    if (dialog) log(dialog.type, shown.get(pageId));
  });
  browser.on("destroyed", (pageId) => shown.delete(pageId));
}
