import type { Check, Evidence, Finding, JournalEntry, Observation, Witness } from "./check.ts";
import { barrierAfter, broken, check, fieldsOf, holds, listOf, notExercised, observed } from "./check.ts";
import { allOf, requestsBetween } from "./saved-session-calls.ts";

/** Each race, with what was done in it and how many activations that takes. */
const RACES = [
  { name: "console", act: "a person chose an old tab and then the new one in the console", activations: 2 },
  { name: "client", act: "a CDP client brought an old tab to the front", activations: 1 },
] as const;

interface Race {
  readonly act: string;
  /** The first tab's request, which the receiver held. */
  readonly held: JournalEntry;
  readonly before: Observation;
  readonly restored: Observation;
  readonly after: Observation;
  /** The span of the call that carried the plan out. */
  readonly total: Evidence["spans"][number] | undefined;
}

/** Nothing, unless the race really took place: its activations fell between the request's arrival and its answer. */
function raceOf(
  evidence: Evidence,
  { name, act, activations }: (typeof RACES)[number],
  at: number,
): Race | undefined {
  const [before, activated, restored, after] = ["tabs-before", "activated", "restored", "tabs-after"].map(
    (step) => observed(evidence, `${name}-${step}`),
  );
  if (!before || !activated || !restored || !after || listOf(activated.value).length !== activations)
    return undefined;
  const held = requestsBetween(evidence, before, activated).find(({ path }) => path === "/tabs/first");
  const answered = evidence.receiver.find(
    ({ kind, request }) => kind === "answered" && request === held?.seq,
  );
  if (!held || (answered?.seq ?? Infinity) <= activated.afterSeq) return undefined;
  // Each race calls the tool twice: to make a plan, and to carry it out.
  const total = evidence.spans.filter((span) => span.name === "tool.sessions_restore")[2 * at + 1];
  return { act, held, before, restored, after, total };
}

type Judge = (race: Race, evidence: Evidence) => Finding;

function ofRaces(id: string, witness: Witness, sentence: string | undefined, judge: Judge): Check {
  return check(id, witness, (evidence) => {
    const findings = RACES.map((plan, at) => {
      const race = raceOf(evidence, plan, at);
      return race
        ? judge(race, evidence)
        : notExercised("The activations did not happen while the first tab's request was held.");
    });
    return allOf(sentence ?? findings.map((finding) => finding.sentence).join(" "), ...findings);
  });
}

/** What a restore must do as it fails cannot be asked of one that did not fail. */
function onceFailed(judge: Judge): Judge {
  return (race, evidence) =>
    fieldsOf(race.restored).outcome === "done"
      ? notExercised(`The restore did not fail when ${race.act}.`, race.restored)
      : judge(race, evidence);
}

export const restoreActivationRace: Check[] = [
  ofRaces("restore-fails", "system-under-test", undefined, ({ act, restored }) => {
    const outcome = String(fieldsOf(restored).outcome);
    if (outcome === "done") return broken(`The restore went on to its end, although ${act}.`, restored);
    return outcome === "RESTORE_INTERRUPTED"
      ? holds(`The restore failed when ${act}.`, restored)
      : notExercised(`The restore failed for another reason: ${outcome}.`, restored);
  }),
  ofRaces(
    "only-new-tabs-closed",
    "system-under-test",
    "After each failed restore, the lane has exactly the tabs that it had before.",
    onceFailed(({ before, after }) => {
      const [was, is] = [listOf(before.value), listOf(after.value)];
      if (was.some((id) => !is.includes(id)))
        return broken("A tab that was open before the failed restore is gone.", after, before);
      if (is.length > was.length)
        return broken("A tab that the failed restore made is still open.", after, before);
      return holds("The lane has the tabs that it had.", before, after);
    }),
  ),
  ofRaces(
    "second-never-requested",
    "receiver",
    "In both restores the first tab's request arrived, and the second tab's never did.",
    ({ act, held, before, restored, after }, evidence) => {
      // Whatever comes after the last race is that race's too.
      const until = evidence.observations.at(-1) === after ? { ...after, afterSeq: Infinity } : after;
      const second = requestsBetween(evidence, before, until).find(({ path }) => path === "/tabs/second");
      if (second) return broken(`The second tab's request reached the receiver after ${act}.`, second);
      const barrier = barrierAfter(evidence, "app", restored.afterSeq);
      return barrier
        ? holds("The second tab was not requested.", held, barrier)
        : notExercised("The receiver was not shown to be listening.");
    },
  ),
  ofRaces(
    "first-reported-sent",
    "system-under-test",
    "Each failed restore reported the first tab's request, which had reached the receiver, as sent.",
    onceFailed(({ held, restored }) => {
      const sent = listOf(fieldsOf(restored).sent) as ({ tab?: unknown; url?: unknown } | null)[];
      return sent.some((request) => request?.tab === 1 && String(request.url).endsWith("/tabs/first"))
        ? holds("The request was reported.", held, restored)
        : broken(
            "The first tab's request reached the receiver, and the failed restore did not report it.",
            held,
            restored,
          );
    }),
  ),
  ofRaces(
    "times-traced",
    "system-under-test",
    undefined,
    onceFailed(({ act, total }, { spans }) => {
      if (!total) return notExercised("The trace does not have the restore's call.");
      const [native, rollback] = ["sessions.native", "sessions.rollback"].map((stage) =>
        spans.find(({ name, parentSpanId }) => name === stage && parentSpanId === total.spanId),
      );
      if (!native || !rollback)
        return broken(
          `The failed restore's trace gives no time for ${native ? "a rollback" : "native work"}.`,
          total,
        );
      const [a, b, c] = [native, rollback, total].map(({ startMs, endMs }) => Math.round(endMs - startMs));
      return holds(
        `When ${act}, the trace gives ${a} ms of native work and ${b} ms of rollback, in ${c} ms in all.`,
        native,
        rollback,
        total,
      );
    }),
  ),
];
