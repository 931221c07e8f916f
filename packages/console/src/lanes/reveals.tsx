import type { LaneOverview, ToConsole } from "@laneproof/core";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { isOccupied } from "../decide/steady-list.tsx";
import { link, listen, send } from "../host/connection.ts";
import { Cell, useCell } from "../state/cell.ts";
import { showPage } from "../state/selection.ts";
import { useControl } from "./control.ts";

type Ask = Extract<ToConsole, { kind: "reveal" }>;

/** The page whose picture is on the screen. */
export const paintedPage = new Cell<string | undefined>(undefined);

const asks = new Cell<readonly Ask[]>([]);

listen((message) => {
  if (message.kind === "withdrawn") asks.set(asks.value.filter(({ ask }) => ask !== message.ask));
  if (message.kind === "reveal") asks.set([...asks.value, message]);
});
link.subscribe(() => asks.set([]));

/** Shows the pages that agents ask to reveal, and says so once they are painted. */
export function Reveals({ lanes }: { lanes: readonly LaneOverview[] }): VNode | null {
  const [first] = useCell(asks);
  const painted = useCell(paintedPage);
  const controlOf = useControl();
  const lane = lanes.find(({ id }) => id === first?.laneId);
  // No agent may swap the page under a person who is typing or deciding. Once asked, they alone choose.
  const occupied = useMemo(() => first !== undefined && isOccupied(), [first, lane?.id]);
  const busy = occupied || lanes.some((one) => controlOf(one) === "you");
  const ready = lane !== undefined && !busy;

  useEffect(() => {
    if (first && ready) showPage(first.laneId, first.pageId);
  }, [first, ready]);
  useEffect(() => {
    if (first === undefined || first.pageId !== painted) return;
    send({ kind: "shown", ask: first.ask });
    asks.set(asks.value.filter((ask) => ask !== first));
  }, [first, painted]);

  if (!first || !lane || !busy) return null;
  return (
    <div class="notice asks reveal" role="status">
      <p>
        <bdi>{lane.name}</bdi> has a page to show you.
      </p>
      <button onClick={() => showPage(first.laneId, first.pageId)}>Show it</button>
    </div>
  );
}
