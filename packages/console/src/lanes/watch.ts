import type { Frame, PageState } from "@laneproof/core";
import { useEffect, useState } from "preact/hooks";
import { link, listen, send } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";
import { paintedPage } from "./reveals.tsx";

/** What the host tells of the page that is shown. */
export interface Watched extends PageState {
  readonly frame?: Frame;
  readonly back: boolean;
  readonly forward: boolean;
  /** Whether the page's focus is in a text field. */
  readonly inField: boolean;
}

export function useWatch(laneId: string, pageId: string): Watched {
  const [watched, setWatched] = useState<Watched>({
    loading: false,
    back: true,
    forward: false,
    inField: false,
  });
  const live = useCell(link) === "live";
  useEffect(() => {
    if (!live) return undefined;
    const change = (part: Partial<Watched>): void => setWatched((old) => ({ ...old, ...part }));
    const stop = listen((message) => {
      if (!("pageId" in message) || message.pageId !== pageId) return;
      if (message.kind === "frame") change({ frame: message });
      if (message.kind === "state") change({ question: undefined, failure: undefined, ...message });
      if (message.kind === "history" || message.kind === "typing") change(message);
    });
    send({ kind: "watch", laneId, pageId });
    return () => {
      stop();
      send({ kind: "unwatch" });
      paintedPage.set(undefined);
    };
  }, [laneId, pageId, live]);

  // Not on the image's load event, which a frame that equals the last one does not raise.
  useEffect(() => watched.frame && send({ kind: "painted" }), [watched.frame]);
  return watched;
}
