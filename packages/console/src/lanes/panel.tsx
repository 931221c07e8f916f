import type { Gesture, LaneOverview, LanePages } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { act, useAnswer } from "../host/api.ts";
import { send } from "../host/connection.ts";
import { useCell } from "../state/cell.ts";
import { select, selection, selectPage } from "../state/selection.ts";
import { AddressBar } from "./address-bar.tsx";
import { LiveView } from "./live-view.tsx";
import { Tabs } from "./tabs.tsx";

/** A lane's tabs, and the live view of the selected one. Restoring it reads the host's list and changes nothing. */
export function Panel({ lane, inControl }: { lane: LaneOverview; inControl: boolean }): VNode {
  const { pageIds, collapsed } = useCell(selection);
  const list = useAnswer<LanePages>(`/v1/lanes/${lane.id}/pages`);
  const chosenId = pageIds[lane.id];
  const page = list && (list.pages.find(({ id }) => id === chosenId) ?? firstChoice(list));

  // Once a page is shown it stays, whichever tab the agent opens or activates. A blank one is only a stand-in.
  const settledId = chosenId === undefined && page?.url !== "about:blank" ? page?.id : undefined;
  useEffect(() => {
    if (settledId !== undefined && selection.value.pageIds[lane.id] === undefined)
      selectPage(lane.id, settledId);
  }, [lane.id, settledId]);

  const choose = (pageId: string): void => {
    selectPage(lane.id, pageId);
    void act(`/v1/lanes/${lane.id}/activate`, { page: pageId });
  };
  const perform =
    inControl && page
      ? (gesture: Gesture): void => {
          if (pageIds[lane.id] !== page.id) selectPage(lane.id, page.id);
          send({ kind: "gesture", pageId: page.id, epoch: lane.epoch, gesture });
        }
      : undefined;

  return (
    <section class="panel" aria-label="Browser" data-collapsed={collapsed}>
      <div class="tab-row">
        <Tabs pages={list?.pages ?? []} selectedId={page?.id} onChoose={choose} />
        <button class="quiet" aria-expanded={!collapsed} onClick={() => select({ collapsed: !collapsed })}>
          {collapsed ? "Show live view" : "Hide live view"}
        </button>
      </div>
      {collapsed && <p class="hint">The pages keep working while nobody watches.</p>}
      {!collapsed && list && !page && <p class="hint">This lane has no page open.</p>}
      {!collapsed && page && (
        <>
          <AddressBar key={`address ${page.id}`} url={page.url} perform={perform} mayClose={lane.pages > 1} />
          <LiveView key={page.id} laneId={lane.id} pageId={page.id} perform={perform} />
        </>
      )}
    </section>
  );
}

function firstChoice({ pages, active }: LanePages): LanePages["pages"][number] | undefined {
  const loaded = pages.filter(({ url }) => url !== "about:blank");
  return loaded.find(({ id }) => id === active) ?? loaded[0] ?? pages[0];
}
