import type { LaneOverview, LanePages } from "@laneproof/core";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { act, useAnswer } from "../host/api.ts";
import { send } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";
import { select, selection, selectPage } from "../state/selection.ts";
import { AddressBar } from "./address-bar.tsx";
import { type Perform, shortcutOf } from "./input.ts";
import { LiveView } from "./live-view.tsx";
import { focusPage } from "./page-focus.ts";
import { nameOf, originShown, type Page, Tabs } from "./tabs.tsx";
import { useWatch } from "./watch.ts";

/** A lane's tabs, and the live view of the selected one. Restoring it reads the host's list and changes nothing. */
export function Panel({ lane, inControl }: { lane: LaneOverview; inControl: boolean }): VNode {
  const { pageIds, collapsed } = useCell(selection);
  const list = useAnswer<LanePages>(`/v1/lanes/${lane.id}/pages`);
  const chosenId = pageIds[lane.id];
  const page = useShownPage(lane.id, list, chosenId, inControl);

  // On a phone the panel begins below the fold, and a finger on the page does not scroll the console.
  const panel = useRef<HTMLElement>(null);
  const hadControl = useRef(inControl);
  useLayoutEffect(() => {
    if (inControl && !hadControl.current) panel.current?.scrollIntoView({ block: "nearest" });
    hadControl.current = inControl;
  }, [inControl]);

  const choose = (pageId: string): void => {
    selectPage(lane.id, pageId);
    void act(`/v1/lanes/${lane.id}/activate`, { page: pageId });
  };
  const perform: Perform | undefined =
    inControl && page
      ? (gesture) => {
          if (pageIds[lane.id] !== page.id) selectPage(lane.id, page.id);
          send({ kind: "gesture", pageId: page.id, epoch: lane.epoch, gesture });
        }
      : undefined;
  const opener = list?.pages.find(({ id }) => id === page?.opener);

  return (
    <section
      ref={panel}
      class="panel"
      aria-label="Browser"
      tabIndex={-1}
      data-collapsed={collapsed}
      onKeyDown={(event) => perform && takeShortcut(event, perform)}
    >
      {perform && !collapsed && (
        <button class="to-page" onClick={focusPage}>
          Go to the page
        </button>
      )}
      <div class="tab-row">
        <Tabs pages={list?.pages ?? []} selectedId={page?.id} onChoose={choose} />
        <button class="quiet" aria-expanded={!collapsed} onClick={() => select({ collapsed: !collapsed })}>
          {collapsed ? "Show live view" : "Hide live view"}
        </button>
      </div>
      {collapsed && <p class="hint">The pages keep working while nobody watches.</p>}
      {!collapsed && list && !page && <p class="hint">This lane has no page open.</p>}
      {!collapsed && page && (
        <Shown key={page.id} lane={lane} page={page} opener={opener} perform={perform} />
      )}
    </section>
  );
}

interface ShownProps {
  readonly lane: LaneOverview;
  readonly page: Page;
  readonly opener: Page | undefined;
  readonly perform: Perform | undefined;
}

function Shown({ lane, page, opener, perform }: ShownProps): VNode {
  const watched = useWatch(lane.id, page.id);
  return (
    <>
      <AddressBar
        pageId={page.id}
        url={page.url}
        watched={watched}
        perform={perform}
        mayClose={lane.pages > 1}
      />
      {opener && (
        <p class="opened-by">
          {page.popup ? "Popup" : "Tab"} at <strong>{originShown(page)}</strong>, opened by{" "}
          {originShown(opener)} (<bdi>{nameOf(opener)}</bdi>)
        </p>
      )}
      <LiveView pageId={page.id} watched={watched} perform={perform} />
    </>
  );
}

/**
 * Once a page is shown it stays, whichever tab the agent opens or activates. For the lane's holder, a window that the page
 * opens comes to the front. When a page closes, the one that opened it is shown.
 */
function useShownPage(
  laneId: string,
  list: LanePages | undefined,
  chosenId: string | undefined,
  inControl: boolean,
): Page | undefined {
  const before = useRef<{ page: Page | undefined; pages: readonly Page[] }>(undefined);
  const find = (wanted: string | undefined): Page | undefined => list?.pages.find(({ id }) => id === wanted);
  const { page: last, pages: known } = before.current ?? {};
  const opened = list?.pages.findLast(
    ({ id, opener }) => inControl && last && opener === last.id && !known?.some((one) => one.id === id),
  );
  const followed = opened ?? (find(chosenId) ? undefined : find(last?.opener));
  const page = followed ?? find(chosenId) ?? (list && firstChoice(list));
  // A blank page is only a stand-in.
  const settledId =
    followed?.id ?? (chosenId === undefined && page?.url !== "about:blank" ? page?.id : undefined);
  useLayoutEffect(() => {
    before.current = list && { page, pages: list.pages };
    if (settledId !== undefined && selection.value.pageIds[laneId] === chosenId)
      selectPage(laneId, settledId);
  });
  return page;
}

function takeShortcut(event: KeyboardEvent, perform: Perform): void {
  const shortcut = shortcutOf(event);
  if (shortcut === undefined) return;
  event.preventDefault();
  if (event.repeat) return;
  if (shortcut !== "switch") perform({ kind: shortcut });
  else if (!(event.target as Element).closest(".live-view")) focusPage();
  else (event.currentTarget as Element).querySelector<HTMLElement>(".address-bar input")?.focus();
}

function firstChoice({ pages, active }: LanePages): Page | undefined {
  const loaded = pages.filter(({ url }) => url !== "about:blank");
  return loaded.find(({ id }) => id === active) ?? loaded[0] ?? pages[0];
}
