import type { VNode } from "preact";
import { type EvidenceSet, describeItem } from "../text/evidence-items.ts";
import { duration } from "../text/wording.ts";
import { anchor, Badge, Table } from "./parts.tsx";
import { sequenceOf, startOf } from "./sequence.ts";

interface Props {
  readonly part: EvidenceSet;
  readonly id: string;
  /** The checks that an item of evidence breaks, by its pointer. */
  readonly cited: ReadonlyMap<string, readonly string[]>;
}

/** Every item of one probe's or control's evidence, as text, in the timeline's order and then the spans. */
export function EvidenceTable({ part, id, cited }: Props): VNode {
  const { evidence, pointer } = part;
  const spans = evidence.spans.flatMap(
    (_, at) => describeItem(evidence, "spans", at, `${pointer}/spans/${at}`) ?? [],
  );
  const start = startOf(part);
  return (
    <Table head={["Time", "Who", "What", "Detail"]} kind="evidence">
      {sequenceOf(part)
        .concat(spans)
        .map(({ pointer: own, at, who, title, detail }) => (
          <tr id={anchor(id, own)} class={cited.has(own) ? "broken" : undefined}>
            <td>{duration(at - start)}</td>
            <td>{who}</td>
            <td>
              {title} {cited.has(own) && <Badge is="broken">breaks {cited.get(own)?.join(", ")}</Badge>}
            </td>
            <td>{detail}</td>
          </tr>
        ))}
    </Table>
  );
}
