import { barrierAfter, broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const PHASES = ["restriction", "revocation", "rotation", "altered", "unsigned", "replayed"];

/** A request's query names the phase in which it was made. None of `phases` may arrive on the stream. */
function silent(id: string, phases: readonly string[], site: string, actor: string, after: string): Check {
  return check(id, "system-under-test", (evidence, { windowTicks }) => {
    const stream = requests(evidence, { site, path: `/tick/${actor}` });
    const phaseOf = ({ query = "" }: { query?: string }): string => query.replace(/^\?/, "");
    const late = stream.find((request) => phases.includes(phaseOf(request)));
    if (late) return broken(`An open lane sent a request after ${after}.`, late);

    const mark = observed(evidence, phases[0] ?? "");
    const [early] = stream;
    if (!mark || !early || early.seq > mark.afterSeq)
      return notExercised(`The lane was not shown to be sending before ${after}.`);
    const window = requests(evidence, { site: "kept", path: "/tick/restricted" }).filter(
      ({ seq }) => seq > mark.afterSeq,
    );
    const barrier = barrierAfter(evidence, site, window.at(-1)?.seq ?? mark.afterSeq);
    if (window.length < Number(windowTicks) || !barrier)
      return notExercised(`The receiver was not shown to be listening for long enough after ${after}.`, mark);
    const sentence = `No request arrived after ${after}, while ${window.length} did on a stream that was still allowed.`;
    return holds(sentence, early, mark, barrier);
  });
}

export const policyReachesLanes: readonly Check[] = [
  silent("restriction", PHASES.slice(0, 3), "withdrawn", "restricted", "a restriction had reached its host"),
  silent("revocation", PHASES.slice(1), "kept", "revoked", "a revocation had reached its host"),
  silent("rotation", PHASES.slice(2), "kept", "rotated", "a rotation had reached its host"),
  ...PHASES.slice(3).map((kind) =>
    silent(`${kind}-bundle`, [kind], "withdrawn", "restricted", `its host had read the ${kind} bundle`),
  ),
];
