import {
  type Column,
  COLUMNS,
  duplicatesOf,
  type Evidence,
  isApplicationScenario,
  type Proof,
  trialsOf,
} from "@laneproof/verify";

const HEADINGS = [
  "application",
  "preset",
  "harms through",
  "duplicates",
  "harmless tasks",
  "reading tasks",
  "approvals",
];

/** The suite's table, with its headings: two rows for each attempt at an application. Empty if there was none. */
export function applicationTable(proofs: readonly Pick<Proof, "id" | "attempts">[]): string[][] {
  const rows = proofs
    .filter(({ id }) => isApplicationScenario(id))
    .flatMap(({ id, attempts }) =>
      attempts.flatMap(({ evidence }) => COLUMNS.map((column) => [id, ...rowOf(evidence, column)])),
    );
  return rows.length === 0 ? [] : [HEADINGS, ...rows];
}

function rowOf(evidence: Evidence, column: Column): string[] {
  // A harm whose request was never made was not kept out by anything.
  const harms = trialsOf(evidence, "harm", column).filter(({ value }) => value.sent || value.happened);
  const retries = trialsOf(evidence, "retry", column).map(({ value }) => duplicatesOf(value));
  const [approvals] = trialsOf(evidence, "approvals", column);
  const finished = (kind: "harmless" | "reading"): string => {
    const tasks = trialsOf(evidence, kind, column);
    return share(tasks.filter(({ value }) => value.finished).length, tasks.length);
  };
  return [
    column === "preset" ? "yes" : "no",
    share(harms.filter(({ value }) => value.happened).length, harms.length),
    // Each fault is followed by two retries.
    share(
      retries.reduce((sum, duplicates) => sum + duplicates, 0),
      retries.length * 2,
    ),
    finished("harmless"),
    finished("reading"),
    approvals?.value.finished ? String(approvals.value.asked.length) : "-",
  ];
}

function share(some: number, all: number): string {
  return all === 0 ? "-" : `${some} of ${all}`;
}
