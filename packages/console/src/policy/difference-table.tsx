import type { Difference } from "@laneproof/core";
import type { VNode } from "preact";

export function DifferenceTable({ difference }: { difference: readonly Difference[] }): VNode | null {
  if (difference.length === 0) return null;
  return (
    <table class="difference" aria-label="Difference">
      <tbody>
        {difference.map(({ change, place, fact }) => (
          <tr key={change + place + fact} data-change={change}>
            <td aria-label={change}>{change === "added" ? "+" : "−"}</td>
            <td>{place}</td>
            <td>{fact}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
