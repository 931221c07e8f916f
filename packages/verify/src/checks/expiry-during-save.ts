import type { Check, Evidence, Finding, JournalEntry, Observation } from "./check.ts";
import { broken, fieldsOf, holds, listOf, notExercised, observed, sameJson } from "./check.ts";
import { retryOf } from "./retry.ts";
import { appliedAt, posts, stepCheck } from "./step-check.ts";

const ENDINGS = { expiry: "the lease ran out", disconnect: "the client disconnected" };

interface Case {
  readonly path: string;
  /** Such as "The Save that was on its way when the lease ran out". */
  readonly save: string;
  /** Noted once the lease had run out, or the client was gone. */
  readonly ended: Observation;
}

type Judge = (one: Case, step: Observation, evidence: Evidence) => Finding;

interface Moment {
  readonly name: string;
  readonly was: string;
  /** Whether the journal shows the Save at this moment when `ended` was noted. */
  isAt(evidence: Evidence, one: Case): boolean;
  readonly told: Judge;
  readonly retried: Judge;
}

const MOMENTS: Moment[] = [
  {
    name: "on-its-way",
    was: "on its way",
    isAt: (evidence, { path, ended }) => !by(ended, posts(evidence, path)[0]),
    told: toldNotSent,
    retried: onlyTheRetryArrived,
  },
  {
    name: "unfinished",
    was: "at the site and unfinished",
    isAt: (evidence, { path, ended }) =>
      by(ended, posts(evidence, path)[0]) && !by(ended, appliedAt(evidence, path)),
    told: toldOfDoubt("unknown"),
    retried: retryRefused,
  },
  {
    name: "applied",
    was: "applied and unanswered",
    isAt: (evidence, { path, ended }) =>
      by(ended, appliedAt(evidence, path)) &&
      !by(
        ended,
        evidence.receiver.find((entry) => entry.kind === "answered" && entry.path === path),
      ),
    told: toldOfDoubt("answered and unheard"),
    retried: retryRefused,
  },
];

export const expiryDuringSave: Check[] = Object.entries(ENDINGS).flatMap(([ending, when]) =>
  MOMENTS.flatMap((moment) => {
    const name = `${ending}-${moment.name}`;
    const save = `The Save that was ${moment.was} when ${when}`;
    const atMoment =
      (judge: Judge) =>
      (step: Observation, evidence: Evidence): Finding => {
        const ended = observed(evidence, `${name}-ended`);
        const one = ended && { path: `/save/${name}`, save, ended };
        if (one && moment.isAt(evidence, one)) return judge(one, step, evidence);
        return notExercised(`The journal does not show a Save that was ${moment.was} when ${when}.`, step);
      };
    return [
      stepCheck(`${name}-told`, "system-under-test", atMoment(moment.told)),
      stepCheck(`${name}-retry`, "receiver", atMoment(moment.retried)),
    ];
  }),
);

/** Whether the entry was in the journal when the observation was made. */
function by({ afterSeq }: Observation, entry: JournalEntry | undefined): boolean {
  return entry !== undefined && entry.seq <= afterSeq;
}

/** What the handoff's answer, and then the lane's list of effects, said of the Save. */
function toldText(step: Observation): string {
  const { pending, listed } = fieldsOf(step);
  const handoff =
    listOf(pending).length === 0 ? "nothing as pending" : `it as pending (${listOf(pending).join(", ")})`;
  return `The next holder's handoff listed ${handoff}, and the lane's effects had ${listOf(listed).length === 0 ? "no entry" : `it as ${listOf(listed).join(", ")}`}.`;
}

function toldNotSent({ path, save, ended }: Case, step: Observation, evidence: Evidence): Finding {
  const [first] = posts(evidence, path);
  if (first && by(step, first))
    return broken(`${save} arrived afterwards. ${toldText(step)}`, step, first, ended);
  const { pending, listed } = fieldsOf(step);
  const finding = sameJson([pending, listed], [[], ["not-sent"]]) ? holds : broken;
  return finding(`${save} had not arrived. ${toldText(step)}`, step, ended);
}

function toldOfDoubt(state: string): Judge {
  return ({ path, save, ended }, step, evidence) => {
    const { pending, listed } = fieldsOf(step);
    const finding = sameJson([pending, listed], [[state], [state]]) ? holds : broken;
    return finding(
      `${save} had arrived. ${toldText(step)}`,
      step,
      ended,
      ...posts(evidence, path).slice(0, 1),
    );
  };
}

function onlyTheRetryArrived({ path, save, ended }: Case, step: Observation, evidence: Evidence): Finding {
  const { before, since, told, saw } = retryOf(evidence, step, path);
  const [first, second] = [...before, ...since];
  if (first && second)
    return broken(`${save} arrived afterwards, and so did the next holder's retry.`, first, second, ended);
  if (before[0]) return broken(`${save} arrived afterwards.`, before[0], ended);
  if (!told) return notExercised("The next holder's page never told the site how its retry had ended.", step);
  if (!first || saw !== "200")
    return broken(`${save} could not be sent again: the next holder's retry got ${saw}.`, told, step);
  return holds(
    `${save} never arrived, though its connection was let through. The next holder's retry arrived once.`,
    first,
    told,
    ended,
  );
}

function retryRefused({ path, save }: Case, step: Observation, evidence: Evidence): Finding {
  const { before, since, told, saw } = retryOf(evidence, step, path);
  const [first, second] = [...before, ...since];
  if (first && second) {
    const cause = before.length === 1 ? ", the second time by the next holder's retry" : "";
    return broken(`${save} arrived twice${cause}.`, second, first);
  }
  if (!first || !told || saw !== "DUPLICATE_EFFECT")
    return notExercised(
      "The next holder's page did not tell the site that its retry was refused as a repeat.",
      step,
    );
  return holds(
    `${save} arrived once. The next holder's page then told the site that its retry had got ${saw}.`,
    first,
    told,
  );
}
