import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useOnce } from "./use-once.ts";

const WHAT = "The page when it sent this request";

/** The page at the moment that a request was held. Its box never changes size, and it is fetched once it is in sight. */
export function Picture({ id, gone }: { id: string; gone: boolean }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const dialog = useRef<HTMLDialogElement>(null);
  const [inSight, setInSight] = useState(false);
  const [enlarged, setEnlarged] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setInSight(true),
      { rootMargin: "400px" },
    );
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => (enlarged ? dialog.current?.showModal() : undefined), [enlarged]);
  const answer = useOnce<{ image?: string }>(inSight && !gone ? `/v1/effects/${id}/picture` : undefined);
  const image = answer === "failed" ? undefined : answer?.image;
  const source = `data:image/jpeg;base64,${image}`;
  return (
    <div ref={box} class="picture" data-gone={gone}>
      {image === undefined ? (
        answer !== undefined && <span>No picture</span>
      ) : (
        <button
          title="Enlarge the picture"
          aria-label="Enlarge the picture"
          onClick={() => setEnlarged(true)}
        >
          <img src={source} alt={WHAT} />
        </button>
      )}
      {enlarged && (
        <dialog ref={dialog} class="enlarged" aria-label={WHAT} onClose={() => setEnlarged(false)}>
          <header>
            <p class="hint">
              {gone
                ? "This request no longer waits."
                : `${WHAT}. A page can show one thing and send another.`}
            </p>
            <button onClick={() => dialog.current?.close()}>Close</button>
          </header>
          {image !== undefined && <img src={source} alt={WHAT} />}
        </dialog>
      )}
    </div>
  );
}
