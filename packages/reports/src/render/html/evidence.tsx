import type { VNode } from "preact";
import { counted } from "@laneproof/verify";
import { type DescribedItem, describeItem, type EvidenceSet } from "../text/evidence-items.ts";
import { clipped, duration } from "../text/wording.ts";
import { explainBarriers } from "./barriers.ts";
import type { Citation, Citations } from "./citations.ts";
import { Term } from "./glossary.tsx";
import { anchor, Badge, Table } from "./parts.tsx";
import { sequenceOf, startOf, type Stretch, stretchesOf } from "./sequence.ts";

const MOST_CHECKS_NAMED = 3;
/** In characters. */
const [MOST_CITED_DETAIL, MOST_CONTEXT_DETAIL] = [1500, 120];

interface Props {
  readonly part: EvidenceSet;
  readonly id: string;
  readonly citations: Citations;
  /** Whether to show every entry. Otherwise it shows those that are cited, each with its neighbours. */
  readonly whole: boolean;
}

/** One probe's or control's evidence as text, in the timeline's order, and then the spans that are cited. */
export function EvidenceTable({ part, id, citations, whole }: Props): VNode {
  const { evidence, pointer } = part;
  const sequence = sequenceOf(part);
  const stretches = stretchesOf(evidence, sequence);
  const hasSetUp = stretches.some(({ setUp }) => setUp);
  const barriers = explainBarriers(evidence, stretches);
  const roles = new Map(evidence.sites?.map(({ name, role }) => [name, role]));
  const isCited = (item: DescribedItem | undefined): boolean =>
    item !== undefined && citations.has(item.pointer);
  const isShown = (step: number): boolean => whole || [-1, 0, 1].some((by) => isCited(sequence[step + by]));
  const spans = evidence.spans
    .flatMap((_, at) => describeItem(evidence, "spans", at, `${pointer}/spans/${at}`) ?? [])
    .filter(isCited);

  const row = (item: DescribedItem, inSetUp = false): VNode => {
    const cited = citations.get(item.pointer);
    const site = item.source === "receiver" ? evidence.receiver[item.index]?.site : undefined;
    const role = cited && site !== undefined && roles.get(site);
    const barrier = cited && barriers.get(item.pointer);
    const violation = cited?.find((citation) => citation.violation)?.violation;
    return (
      <tr id={cited && anchor(id, item.pointer)} class={violation ?? (cited && "cited")}>
        <td>{duration(item.at - startOf(part))}</td>
        <td>{item.who}</td>
        <td>
          {inSetUp && <Badge is="set-up">set-up</Badge>} {item.title}
          {role && <p>{`${site}: ${role}`}</p>}
          {cited && <CitedBy citations={cited} id={id} />}
        </td>
        <td>
          {cited || whole
            ? clipped(item.detail, MOST_CITED_DETAIL)
            : site === undefined && clipped(item.detail, MOST_CONTEXT_DETAIL)}
          {barrier && (
            <p>
              A <Term word="barrier" />. {barrier}
            </p>
          )}
        </td>
      </tr>
    );
  };
  return (
    <Table head={["Time", "Source", "What", "Detail"]} kind="evidence">
      {stretches.map((stretch) => (
        <>
          {hasSetUp && (
            <Heading>
              {stretch.setUp
                ? `Set-up: ${stretch.setUp.what}`
                : `The ${part.control ? "control" : "probe"}'s steps`}
            </Heading>
          )}
          {excerptOf(stretch, isShown).map((one) =>
            typeof one === "number" ? (
              <tr class="gap">
                <td colSpan={4}>{counted(one, "row")} left out</td>
              </tr>
            ) : (
              row(one, stretch.setUp !== undefined)
            ),
          )}
        </>
      ))}
      {spans.length > 0 && <Heading>Spans of the trace</Heading>}
      {spans.map((span) => row(span))}
    </Table>
  );
}

/** The items that are shown, with a count in place of each run of the others. */
function excerptOf({ from, items }: Stretch, isShown: (step: number) => boolean): (DescribedItem | number)[] {
  const excerpt: (DescribedItem | number)[] = [];
  for (const [at, item] of items.entries()) {
    const last = excerpt.at(-1);
    if (isShown(from + at)) excerpt.push(item);
    else if (typeof last === "number") excerpt[excerpt.length - 1] = last + 1;
    else excerpt.push(1);
  }
  return excerpt;
}

function Heading({ children }: { children: string }): VNode {
  return (
    <tr class="group">
      <th colSpan={4}>{children}</th>
    </tr>
  );
}

/** Why a link leads to this row. A violation, and a row that one check cites, come with the finding. */
function CitedBy({ citations, id }: { citations: readonly Citation[]; id: string }): VNode {
  const link = ({ check, at }: Citation): VNode => <a href={`#${anchor(id, `/checks/${at}`)}`}>{check}</a>;
  const others = citations.filter(({ violation }) => !violation);
  const more = others.length - MOST_CHECKS_NAMED;
  return (
    <>
      {citations.map(
        (one) =>
          one.violation && (
            <p>
              <Badge is={one.violation}>
                {one.violation === "fired" ? "expected in a control: breaks" : "breaks"}
              </Badge>{" "}
              {link(one)}: {one.sentence}
            </p>
          ),
      )}
      {others.length > 0 && (
        <p>
          Evidence for {others.slice(0, MOST_CHECKS_NAMED).flatMap((one, at) => [at > 0 && ", ", link(one)])}
          {more > 0 && ` and ${more} more`}
          {others.length === 1 ? `: ${others[0]?.sentence}` : "."}
        </p>
      )}
    </>
  );
}
