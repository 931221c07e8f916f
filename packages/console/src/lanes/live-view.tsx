import type { Frame, Gesture, PageDialog } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { link, listen, send } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";
import { keyHandlers, pointerHandlers } from "./input.ts";
import { paintedPage } from "./reveals.tsx";

const RESIZE_MS = 120;

interface LiveViewProps {
  readonly laneId: string;
  readonly pageId: string;
  /** Absent while the person only watches. */
  readonly perform: ((gesture: Gesture) => void) | undefined;
}

export function LiveView({ laneId, pageId, perform }: LiveViewProps): VNode {
  const [frame, setFrame] = useState<Frame>();
  const [dialog, setDialog] = useState<PageDialog>();
  const live = useCell(link) === "live";
  const stage = useRef<HTMLDivElement>(null);
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const latest = useRef(perform);
  latest.current = perform;

  useEffect(() => {
    if (!live) return undefined;
    const stop = listen((message) => {
      if (message.kind === "dialog" && message.pageId === pageId) setDialog(message.dialog);
      if (message.kind === "frame" && message.pageId === pageId) setFrame(message);
    });
    send({ kind: "watch", laneId, pageId });
    return () => {
      stop();
      send({ kind: "unwatch" });
      paintedPage.set(undefined);
    };
  }, [laneId, pageId, live]);

  // Not on the image's load event, which a frame that equals the last one does not raise.
  useEffect(() => frame && send({ kind: "painted" }), [frame]);

  // Watching scales the picture and leaves the agent's page alone. Only for its holder is the page itself resized.
  const inControl = perform !== undefined && live;
  useEffect(() => {
    const element = stage.current;
    if (!inControl || !element) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const fit = (): void =>
      latest.current?.({
        kind: "resize",
        width: side(element.clientWidth),
        height: side(element.clientHeight),
      });
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(fit, RESIZE_MS);
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [inControl]);

  return (
    <div class="live-view" role="tabpanel" aria-label="Live view" ref={stage}>
      {frame ? (
        <img
          src={`data:image/jpeg;base64,${frame.image}`}
          alt="The page as it is now"
          data-page={pageId}
          data-fitted={
            frame.width === stage.current?.clientWidth && frame.height === stage.current.clientHeight
          }
          draggable={false}
          onLoad={() => paintedPage.value === pageId || paintedPage.set(pageId)}
          {...(perform && pointerHandlers(frame, perform, () => keyboard.current?.focus()))}
        />
      ) : (
        <p class="hint">Waiting for the page to paint.</p>
      )}
      {perform && (
        <>
          <textarea
            ref={keyboard}
            aria-label="Keyboard for the page. F6 leaves it."
            autocomplete="off"
            spellcheck={false}
            {...keyHandlers(perform, () =>
              document.querySelector<HTMLElement>(".address-bar input")?.focus(),
            )}
          />
          <span class="typing">Keys go to the page. F6 leaves it.</span>
        </>
      )}
      {dialog && <DialogCard dialog={dialog} perform={perform} />}
    </div>
  );
}

function side(pixels: number): number {
  return Math.min(4000, Math.max(200, pixels));
}

function DialogCard({ dialog, perform }: Pick<LiveViewProps, "perform"> & { dialog: PageDialog }): VNode {
  const reply = useRef<HTMLInputElement>(null);
  const answer = (accept: boolean): void =>
    perform?.({ kind: "dialog", accept, text: reply.current?.value ?? "" });
  return (
    <div class="page-dialog" role="alertdialog" aria-label="The page asks">
      <strong>The page asks</strong>
      <p>{dialog.type === "beforeunload" ? "Leave this page?" : dialog.message}</p>
      {perform && dialog.type === "prompt" && (
        <input ref={reply} aria-label="Answer" maxLength={10_000} defaultValue={dialog.defaultPrompt} />
      )}
      {perform && (
        <div class="buttons">
          <button onClick={() => answer(false)}>Cancel</button>
          <button class="primary" onClick={() => answer(true)}>
            OK
          </button>
        </div>
      )}
    </div>
  );
}
