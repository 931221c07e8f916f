import type { Protocol } from "devtools-protocol";
import type { TakeSession } from "../../browser/popup-sessions.ts";
import type { DownloadEvent, TargetInfo } from "../../browser/target-watch.ts";
import type { Client, ClientSession } from "./client-session.ts";

/** Serves a client's subscriptions from its lane's events. Returns the function that unsubscribes. */
export function followLane(connection: Client): () => void {
  const { browser } = connection.seat;
  const types = new Map([...browser.targets.values()].map(({ targetId, type }) => [targetId, type]));
  const sessions = (): ClientSession[] => [...connection.sessions.values()];
  const discovering = (targetId: string): ClientSession[] =>
    sessions().filter((session) => session.discovers?.(types.get(targetId) ?? ""));

  const created = (targetInfo: TargetInfo): void => {
    types.set(targetInfo.targetId, targetInfo.type);
    for (const session of discovering(targetInfo.targetId))
      session.tell("Target.targetCreated", { targetInfo });
    // Chromium does not pause a tab, only the page in it.
    if (targetInfo.type === "tab") for (const session of sessions()) void session.offer(targetInfo, false);
  };
  const started = (
    info: TargetInfo,
    holdUntil: (ready: Promise<unknown>) => void,
    take: TakeSession,
  ): void => {
    for (const session of sessions()) if (session.autoAttach) holdUntil(session.offer(info, true, take));
  };
  const changed = (targetInfo: TargetInfo): void => {
    for (const session of discovering(targetInfo.targetId))
      session.tell("Target.targetInfoChanged", { targetInfo });
  };
  const crashed = (event: Protocol.Target.TargetCrashedEvent): void => {
    for (const session of discovering(event.targetId)) session.tell("Target.targetCrashed", event);
  };
  const destroyed = (targetId: string): void => {
    for (const session of discovering(targetId)) session.tell("Target.targetDestroyed", { targetId });
    for (const session of sessions()) session.withdraw(targetId);
    types.delete(targetId);
  };
  const download = ({ method, params }: DownloadEvent): void => {
    for (const session of sessions()) if (session.hearsDownloads) session.tell(method, params);
  };
  const finishing = (copyTo: (folder: string) => void): void => {
    for (const folder of connection.downloadCopies.values()) copyTo(folder);
  };

  browser
    .on("created", created)
    .on("started", started)
    .on("changed", changed)
    .on("crashed", crashed)
    .on("destroyed", destroyed);
  browser.downloads.on("event", download).on("finishing", finishing);
  return () => {
    browser
      .off("created", created)
      .off("started", started)
      .off("changed", changed)
      .off("crashed", crashed)
      .off("destroyed", destroyed);
    browser.downloads.off("event", download).off("finishing", finishing);
  };
}
