import type { LanePages } from "@laneproof/core";
import type { VNode } from "preact";

interface TabsProps {
  readonly pages: LanePages["pages"];
  readonly selectedId: string | undefined;
  readonly onChoose: (pageId: string) => void;
}

const STEPS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ pages, selectedId, onChoose }: TabsProps): VNode {
  return (
    <div class="tabs" role="tablist" aria-label="Pages" onKeyDown={moveFocus}>
      {pages.map(({ id, title, url, offered, group }) => (
        <button
          key={id}
          role="tab"
          title={url}
          data-page={id}
          aria-selected={id === selectedId}
          tabIndex={id === selectedId ? 0 : -1}
          onClick={() => onChoose(id)}
        >
          {offered && <span class="offered" role="img" aria-label="Offered by the agent" />}
          {group && (
            <bdi class="group" data-color={group.color}>
              {group.title}
            </bdi>
          )}
          <bdi>{url === "about:blank" ? "Blank page" : title || url}</bdi>
        </button>
      ))}
    </div>
  );
}

/** The arrows move the focus only, because choosing a tab activates it in the lane's browser. */
function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  if (step === undefined) return;
  const tabs = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  tabs.at((tabs.indexOf(event.target as HTMLButtonElement) + step) % tabs.length)?.focus();
  event.preventDefault();
}
