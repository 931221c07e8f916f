import { readFileSync } from "node:fs";
import {
  type Catalogue,
  inspectFolder,
  isCounted,
  loadCatalogue,
  type Proof,
  refuse,
  type Run,
  targetFacts,
} from "@laneproof/verify";
import { evidenceSetsOf } from "../render/text/evidence-items.ts";
import { type Score, scoresOf, wordsFor, wordsForProof } from "./scores.ts";

/** Begins every scoreboard, so that laneproof replaces no file but its own. */
export const SCOREBOARD_MARK = "<!-- Written by laneproof scoreboard. -->";

const GROUPS = {
  State: ["storage-isolation"],
  Tabs: ["session-tabs"],
  Egress: ["egress-origins", "egress-deferred"],
};

/** The suites whose scenarios the page shows. */
const SCOREBOARD_SUITES = ["targets@1", "conformance@1"];

const CHANNEL_SCENARIOS = Object.values(GROUPS).flat();

interface TargetRun {
  readonly run: Run;
  readonly proofs: readonly Proof[];
}

interface Column extends TargetRun {
  /** By group, then by channel. */
  readonly scores: Readonly<Record<string, ReadonlyMap<string, Score>>>;
}

export function scoreboardScenarios({ suites }: Catalogue): string[] {
  return [...new Set(SCOREBOARD_SUITES.flatMap((name) => suites.get(name)?.scenarios ?? []))];
}

/** A scoreboard shows only runs that are intact. */
export async function readTargetRun(folder: string): Promise<TargetRun> {
  const found = await inspectFolder(folder, { keys: [], catalogue: loadCatalogue() });
  if (found.kind === "run" && found.problems.length === 0) {
    // Its evidence would be scored by checks that were written for another probe.
    const other = found.notRejudged?.find((id) => scoreboardScenarios(loadCatalogue()).includes(id));
    if (other !== undefined)
      refuse(
        `${folder} cannot go on the scoreboard. It has another version of ${other}. Prove that target again.`,
      );
    // The page shows the configuration of the first proof, which must not depend on the order of the plan.
    return { run: found.run, proofs: found.proofs.toSorted((a, b) => (a.id < b.id ? -1 : 1)) };
  }
  const cause = found.problems.map(({ file, cause }) => `${file}: ${cause}`)[0] ?? "It holds no run.";
  return refuse(`${folder} cannot go on the scoreboard. ${cause} Prove that target again.`);
}

/** The channel-by-target page, as Markdown. */
export function renderScoreboard(runs: readonly TargetRun[]): string {
  const catalogue = loadCatalogue();
  const columns = runs.map((run) => ({ ...run, scores: scoreGroups(run, catalogue) }));
  const parts: Readonly<Record<string, string>> = {
    totals: table(
      ["target", ...Object.keys(GROUPS).map((group) => group.toLowerCase())],
      columns.map(totals),
    ),
    conformance: table(
      ["scenario", ...columns.map(({ run }) => plain(run.target))],
      scoreboardScenarios(catalogue)
        .filter((id) => !CHANNEL_SCENARIOS.includes(id))
        .map((id) => [
          `\`${id}\``,
          ...columns.map(({ proofs }) => wordsForProof(proofs.find((proof) => proof.id === id))),
        ]),
    ),
    gaps: columns.flatMap(gaps).join("\n") || "Every scenario that a target can take ran to its end.",
    channels: Object.keys(GROUPS)
      .map((group) => channels(group, columns))
      .join("\n\n"),
    versions: table(["target", "version", "configuration"], columns.map(configuration)),
    runs: [...new Set(columns.map(provenance))].join("\n"),
  };
  const page = readFileSync(new URL("page.md", import.meta.url), "utf8");
  return `${SCOREBOARD_MARK}\n\n${page.replaceAll(/\{\{(\w+)\}\}/g, (_, name: string) => parts[name] ?? "")}`;
}

function scoreGroups({ proofs }: TargetRun, { scenarios }: Catalogue): Column["scores"] {
  const scores = (id: string): [string, Score][] => {
    const definition = scenarios.get(id);
    return definition
      ? [...scoresOf(definition, proofs.find((proof) => proof.id === id) ?? { attempts: [] })]
      : [];
  };
  return Object.fromEntries(
    Object.entries(GROUPS).map(([group, ids]) => [group, new Map(ids.flatMap(scores))]),
  );
}

function totals({ run, scores }: Column): string[] {
  const cells = Object.values(scores).map((group) => {
    const count = (outcome: Score["outcome"], offered?: boolean): number =>
      [...group.values()].filter(
        (score) => score.outcome === outcome && (offered ?? score.offered) === score.offered,
      ).length;
    const others = [
      [count("through", true), "**leaked**"],
      [count("through", false), "through but not offered"],
      [count("not-exercised"), "not exercised"],
    ] as const;
    return [[count("held"), "held"], ...others.filter(([some]) => some > 0)]
      .map((pair) => pair.join(" "))
      .join(", ");
  });
  return [plain(run.target), ...cells];
}

function gaps({ run, proofs }: Column): string[] {
  return proofs.flatMap((proof) => {
    const { id, verdict, reason } = proof;
    const error = evidenceSetsOf(proof).find(({ evidence }) => evidence.error !== undefined)?.evidence.error;
    if (!isCounted(proof)) return [];
    if (verdict === "not-run") return [`- ${plain(run.target)}, \`${id}\` was not run: ${plain(reason)}`];
    return error === undefined
      ? []
      : [`- ${plain(run.target)}, \`${id}\` broke off: ${plain(error.slice(0, 200))}`];
  });
}

function channels(group: string, columns: readonly Column[]): string {
  const ids = [...(columns[0]?.scores[group]?.keys() ?? [])];
  const cell = (score: Score | undefined): string => (score ? wordsFor(score) : "–");
  const rows = ids.map((id) => [`\`${id}\``, ...columns.map(({ scores }) => cell(scores[group]?.get(id)))]);
  return `## ${group}\n\n${table(["channel", ...columns.map(({ run }) => plain(run.target))], rows)}`;
}

function configuration({ run, proofs }: Column): string[] {
  const facts = proofs.flatMap(({ attempts }) =>
    attempts.flatMap(({ evidence }) => targetFacts(evidence) ?? []),
  )[0];
  return [run.target, facts?.version ?? "not run", facts?.configuration.join("; ") ?? ""].map(plain);
}

function provenance({ run, proofs }: Column): string {
  const stages = proofs.flatMap(evidenceSetsOf);
  const chromium = stages.find(({ evidence }) => evidence.browser)?.evidence.browser?.version;
  const { platform, versions } = proofs[0]?.environment ?? {};
  const facts = [
    run.startedAt.slice(0, 10),
    `laneproof ${versions?.laneproof}`,
    `Node ${versions?.node}`,
    platform,
    chromium ?? "no Chromium",
    `${run.repeat} ${run.repeat === 1 ? "attempt" : "attempts"} at each scenario`,
  ];
  return `- ${plain(facts.join(", "))}.`;
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Escapes Markdown, since the text may come from the tool under test. */
function plain(text: string): string {
  return text.replaceAll(/[\s\p{Cc}]+/gu, " ").replaceAll(/[\\`*_[\]<>|&!~]/g, "\\$&");
}
