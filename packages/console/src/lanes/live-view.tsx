import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { link } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";
import { keyHandlers, type Perform, pointerHandlers, Pressed } from "./input.ts";
import { offerFocusToPage } from "./page-focus.ts";
import { PageQuestion } from "./questions/page-question.tsx";
import { paintedPage } from "./reveals.tsx";
import type { Watched } from "./watch.ts";

const RESIZE_MS = 120;

interface LiveViewProps {
  readonly pageId: string;
  readonly watched: Watched;
  /** Absent while the person only watches. */
  readonly perform: Perform | undefined;
}

export function LiveView({ pageId, watched, perform }: LiveViewProps): VNode {
  const { frame, question, failure, loading, inField } = watched;
  const stage = useRef<HTMLDivElement>(null);
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const [pressed] = useState(new Pressed());
  useFitting(stage, useCell(link) === "live" ? perform : undefined);

  const inControl = perform !== undefined;
  useLayoutEffect(() => {
    pressed.forget();
    if (inControl) offerFocusToPage();
  }, [inControl, question?.id, pressed]);

  return (
    <div
      class="live-view"
      role="tabpanel"
      aria-label="Live view"
      aria-busy={loading && !question}
      ref={stage}
      onPointerDown={(event) => (pressed.last = event)}
    >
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
          {...(perform &&
            pointerHandlers(frame, perform, pressed, () => keyboard.current?.focus({ preventScroll: true })))}
        />
      ) : (
        !question && <p class="hint">{loading ? "The page is loading." : "Waiting for the page to paint."}</p>
      )}
      {failure !== undefined && (
        <div class="page-failure" role="status">
          <strong hidden={!!question}>This page did not load</strong>
          <p hidden={!!question}>{failure}</p>
        </div>
      )}
      {perform && (
        <>
          <textarea
            ref={keyboard}
            aria-label="Keyboard for the page. F6 leaves it."
            inputMode={inField || !matchMedia("(pointer: coarse)").matches ? "text" : "none"}
            disabled={question !== undefined}
            autocomplete="off"
            autocapitalize="off"
            autocorrect="off"
            spellcheck={false}
            {...keyHandlers(perform, pressed)}
          />
          <span class="typing">Keys go to the page. F6 leaves it.</span>
        </>
      )}
      {question && <PageQuestion key={question.id} question={question} perform={perform} />}
    </div>
  );
}

/** Watching scales the picture and leaves the agent's page alone. Only for its holder is the page itself resized. */
function useFitting(stage: RefObject<HTMLElement | null>, perform: Perform | undefined): void {
  const latest = useRef(perform);
  latest.current = perform;
  const inControl = perform !== undefined;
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
  }, [inControl, stage]);
}

function side(pixels: number): number {
  return Math.min(4000, Math.max(200, pixels));
}
