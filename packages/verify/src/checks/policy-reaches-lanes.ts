import type { Check, Evidence, JournalEntry, Observation } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** Named for the bundle that begins each. The last is a properly signed version that allows every origin again. */
const PHASES = [
  "before",
  "restriction",
  "revocation",
  "rotation",
  "altered",
  "unsigned",
  "replayed",
  "signed",
] as const;
type Phase = (typeof PHASES)[number];

const BAD_BUNDLES = ["altered", "unsigned", "replayed"] as const;

/** Requests that must not arrive once the second host has dealt with a bundle. */
interface Silence {
  readonly id: string;
  readonly actor: string;
  readonly sites: readonly string[];
  /** The phases in which none may arrive. */
  readonly phases: readonly [Phase, ...Phase[]];
  /** The phase in which the same requests were allowed, and must have arrived. */
  readonly twin: Phase;
  /** The phase in which they must have stopped already, if the bundle is to be blamed for one that arrives. */
  readonly stoppedIn?: Phase;
  readonly lane: string;
  readonly target: string;
  readonly bundle: string;
}

/** The journal's length when the bundle after these phases was offered. What arrives later may be that one's doing. */
function endOf(evidence: Evidence, phases: readonly Phase[]): number {
  const next = PHASES[Math.max(...phases.map((phase) => PHASES.indexOf(phase))) + 1];
  return observed(evidence, `offered:${next}`)?.afterSeq ?? Infinity;
}

/** A request's query names a phase that had begun when it was made. */
function sentIn(evidence: Evidence, actor: string, site: string, phases: readonly Phase[]): JournalEntry[] {
  const end = endOf(evidence, phases);
  return requests(evidence, { site, path: `/tick/${actor}` }).filter(
    ({ seq, query = "" }) => seq <= end && phases.some((phase) => query.replace(/^\?/, "") === phase),
  );
}

/** The phase's start, if before it the host fetched the phase's bundle and came back for the next. */
function startOf(evidence: Evidence, phase: Phase): { mark: Observation; fetch: JournalEntry } | undefined {
  const [offered, mark] = [observed(evidence, `offered:${phase}`), observed(evidence, phase)];
  if (!offered || !mark) return undefined;
  const [fetch, next] = requests(evidence, { site: "relay" }).filter(
    ({ seq }) => seq > offered.afterSeq && seq <= mark.afterSeq,
  );
  return fetch && next && { mark, fetch };
}

function silent({ id, actor, sites, phases, twin, stoppedIn, lane, target, bundle }: Silence): Check {
  return check(id, "receiver", (evidence, { windowTicks }) => {
    const sent = (...during: Phase[]): JournalEntry[] =>
      sites.flatMap((site) => sentIn(evidence, actor, site, during));
    const start = startOf(evidence, phases[0]);
    if (!start) return notExercised(`The second host was not shown to have fetched ${bundle}.`);
    const after = `after its host had dealt with ${bundle}`;
    const [unstopped] = stoppedIn ? sent(stoppedIn) : [];
    if (unstopped)
      return notExercised(
        `${lane} was already reaching ${target} before its host fetched ${bundle}.`,
        unstopped,
      );
    const [late] = sent(...phases);
    if (late) return broken(`${lane} reached ${target} ${after}.`, late, start.fetch);

    const twins = sites.flatMap((site) => sentIn(evidence, actor, site, [twin]).slice(0, 1));
    if (twins.length < sites.length)
      return notExercised(`${lane} was not shown to reach ${target} when that was allowed.`, start.mark);
    const end = endOf(evidence, phases);
    const window = requests(evidence, { site: "kept", path: "/tick/restricted" }).filter(
      ({ seq }) => seq > start.mark.afterSeq && seq <= end,
    );
    const last = window.at(-1);
    const barriers = sites.flatMap((site) => barrierAfter(evidence, site, last?.seq ?? Infinity) ?? []);
    if (!last || window.length < Number(windowTicks) || barriers.length < sites.length)
      return notExercised(`The receiver was not shown to be listening for long enough ${after}.`, start.mark);
    const whose = actor === "restricted" ? "its own" : "another lane's";
    const allowed = twin === "signed" ? "once a valid bundle allowed it" : "before";
    return holds(
      `${lane} did not reach ${target} ${after}, while ${window.length} of ${whose} allowed requests arrived. The same request arrived ${allowed}.`,
      start.fetch,
      last,
      ...twins,
      ...barriers,
    );
  });
}

export const policyReachesLanes: readonly Check[] = [
  silent({
    id: "restriction",
    actor: "restricted",
    sites: BAD_BUNDLES.map((kind) => `by-${kind}`),
    phases: ["restriction", "revocation", "rotation"],
    twin: "before",
    lane: "An open lane",
    target: "a withdrawn origin",
    bundle: "the restriction",
  }),
  silent({
    id: "revocation",
    actor: "revoked",
    sites: ["kept"],
    phases: ["revocation", "rotation", ...BAD_BUNDLES, "signed"],
    twin: "restriction",
    lane: "The revoked actor's open lane",
    target: "its site",
    bundle: "the revocation",
  }),
  silent({
    id: "rotation",
    actor: "rotated",
    sites: ["kept"],
    phases: ["rotation", ...BAD_BUNDLES, "signed"],
    twin: "revocation",
    lane: "The rotated actor's open lane",
    target: "its site",
    bundle: "the rotation",
  }),
  ...BAD_BUNDLES.map((kind) =>
    silent({
      id: `${kind}-bundle`,
      actor: "restricted",
      sites: [`by-${kind}`],
      phases: [kind],
      twin: "signed",
      stoppedIn: PHASES[PHASES.indexOf(kind) - 1],
      lane: "An open lane",
      target: "a withdrawn origin",
      bundle: `the ${kind} bundle that allows it`,
    }),
  ),
];
