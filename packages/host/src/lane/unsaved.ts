import type { ReloadReason, Unsaved } from "@laneproof/core";
import { showsPassword } from "../browser/contexts/frames.ts";
import { editsIn } from "../browser/contexts/page-frames.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { holdsLostResources, showingLostOrigins } from "./lost-origins.ts";
import type { PageStates } from "./page-states.ts";
import type { LaneParts } from "./parts.ts";

/** What loading a lane's pages afresh would lose, and why a hand-back would do that unasked. It changes nothing. */
export async function unsavedIn(parts: LaneParts, states: PageStates): Promise<Unsaved> {
  const { browser, takeover } = parts;
  const pageIds = browser.pages().map(({ targetId }) => targetId);
  const edits = await Promise.all(
    pageIds.map(async (id) => (states.destinationOf(id) === undefined ? editsIn(browser, id) : "unknown")),
  );
  const [edited, silent] = [
    pageIds.filter((_, at) => edits[at] === "some"),
    pageIds.filter((_, at) => edits[at] === "unknown"),
  ];
  if (takeover.current === undefined) return { edited, silent, reloadReasons: [] };

  const afterwards = { ...parts, origins: parts.origins.afterHandBack(takeover.current.from) };
  const holds: [ReloadReason, boolean | Promise<boolean>][] = [
    ["password", showsPassword(browser, { except: silent })],
    ["lost-documents", showingLostOrigins(afterwards, silent).then((targets) => targets.length > 0)],
    ["lost-resources", holdsLostResources(afterwards, silent)],
    // A hand-back makes these answer, by dismissing the dialog or dropping the request.
    ["silent", silent.some((id) => !states.of(id).question && !waitsForApproval(parts, states, id))],
  ];
  const found = await Promise.all(holds.map(async ([reason, held]) => ((await held) ? [reason] : [])));
  return { edited, silent, reloadReasons: found.flat() };
}

/**
 * Ends what a handoff would end anyway, in a way that leaves each page as it is. A form whose held request is dropped
 * would otherwise be replaced by the refusal.
 */
export async function settlePages(parts: LaneParts, states: PageStates): Promise<void> {
  const { browser } = parts;
  const settling = [...browser.pageSessions].map(async ([id, session]) => {
    if (browser.dialogs.has(id)) await browser.answerDialog(id, { accept: false });
    const asks = states.destinationOf(id) !== undefined && states.of(id).question !== undefined;
    if (asks || waitsForApproval(parts, states, id)) await session.send("Page.stopLoading");
  });
  await Promise.all(settling.map((one) => one.catch(alreadyGone)));
}

/** An effect's record has no token of its path, so only the origin is compared. A request that has left is never stopped. */
function waitsForApproval({ effects }: LaneParts, states: PageStates, pageId: string): boolean {
  const origin = URL.parse(states.destinationOf(pageId) ?? "")?.origin;
  const there = effects.pending().filter(({ url }) => origin && URL.parse(url)?.origin === origin);
  return there.some(({ state }) => state === "held") && !there.some(({ state }) => state === "in-flight");
}
