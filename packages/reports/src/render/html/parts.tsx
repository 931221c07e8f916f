import type { ComponentChildren, VNode } from "preact";
import { type Problem, type Proof, shownVerdict, verdictCell } from "@laneproof/verify";
import { itemAt } from "../text/evidence-items.ts";
import { clipped } from "../text/wording.ts";

/** A check cites no more, unless its proof was not judged again. */
export const MOST_LINKS = 10;

/** A verdict or a result. The word carries the meaning, so it survives a printer without colour. */
export function Badge({ is, children }: { is: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${is}`}>{children ?? is.replace("-", " ")}</span>;
}

/** A proof's verdict, as the terminal words it. `signers` is whether it was not worked out again. */
export function VerdictBadge({ proof, signers }: { proof: Proof; signers: boolean }): VNode {
  const is = signers && proof.verdict === "pass" ? "signers" : shownVerdict(proof).replace(" ", "-");
  return <Badge is={is}>{verdictCell(proof, signers ? [proof.id] : [])}</Badge>;
}

export function Table({
  head,
  children,
  kind,
}: {
  head: readonly ComponentChildren[];
  children: ComponentChildren;
  kind?: string;
}): VNode {
  return (
    <table class={kind}>
      <thead>
        <tr>
          {head.map((cell) => (
            <th>{cell}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  return (
    <dl>
      {Object.entries(facts).map(
        ([term, value]) =>
          value && (
            <>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </>
          ),
      )}
    </dl>
  );
}

export function List({ items }: { items: readonly ComponentChildren[] }): VNode {
  return (
    <ul>
      {items.map((item) => (
        <li>{item}</li>
      ))}
    </ul>
  );
}

/** The first `most` items. The others are a click away. */
export function FoldedList({ items, most }: { items: readonly ComponentChildren[]; most: number }): VNode {
  return (
    <>
      <List items={items.slice(0, most)} />
      {items.length > most && (
        <details>
          <summary>and {items.length - most} more</summary>
          <List items={items.slice(most)} />
        </details>
      )}
    </>
  );
}

export function Problems({ problems }: { problems: readonly Problem[] }): VNode | null {
  if (problems.length === 0) return null;
  return (
    <div class="panel fail">
      <h2>Do not rely on this folder</h2>
      <List items={problems.map(({ file, cause }) => `${file}: ${cause}`)} />
    </div>
  );
}

/** The id of the row that shows what a JSON Pointer leads to. `id` is that of the proof's section. */
export function anchor(id: string, pointer: string): string {
  return `${id}${pointer}`;
}

/** A link to each item of evidence that a check cites, labelled with what it is. */
export function EvidenceLinks({
  proof,
  id,
  pointers,
}: {
  proof: Proof;
  id: string;
  pointers: readonly string[];
}): VNode {
  return (
    <span class="exhibits">
      {pointers.slice(0, MOST_LINKS).map((pointer) => {
        const told = itemAt(proof, pointer);
        return told && <a href={`#${anchor(id, pointer)}`}>{clipped(`${told.who}: ${told.title}`, 80)}</a>;
      })}
    </span>
  );
}
