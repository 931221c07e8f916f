import type { LanePages } from "@laneproof/core";
import type { VNode } from "preact";

export type Page = LanePages["pages"][number];

interface TabsProps {
  readonly pages: readonly Page[];
  readonly selectedId: string | undefined;
  readonly onChoose: (pageId: string) => void;
}

const STEPS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ pages, selectedId, onChoose }: TabsProps): VNode {
  return (
    <div class="tabs" role="tablist" aria-label="Pages" onKeyDown={moveFocus}>
      {pages.map(({ id, title, url, offered, group, popup, dialog }) => (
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
          {popup && <span class="tag">popup</span>}
          <bdi>{nameOf({ title, url })}</bdi>
          {dialog !== undefined && id !== selectedId && <span class="tag held">asks</span>}
        </button>
      ))}
    </div>
  );
}

export function nameOf({ title, url }: Pick<Page, "title" | "url">): string {
  return url === "about:blank" || url === "" ? "Blank page" : title || url;
}

export function originShown({ url }: Page): string {
  return /^https?:/.test(url) ? new URL(url).origin : "a blank page";
}

/** The arrows move the focus only, because choosing a tab activates it in the lane's browser. */
function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  if (step === undefined) return;
  const tabs = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  tabs.at((tabs.indexOf(event.target as HTMLButtonElement) + step) % tabs.length)?.focus();
  event.preventDefault();
}
