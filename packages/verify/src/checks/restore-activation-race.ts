import type { Check, Evidence, Finding, JournalEntry, Observation } from "./check.ts";
import {
  barrierAfter,
  broken,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
} from "./check.ts";

interface Race {
  readonly evidence: Evidence;
  /** The first tab's request, which the receiver held. */
  readonly held: JournalEntry;
  readonly before: Observation;
  readonly restored: Observation;
  readonly after: Observation;
}

/** A check of a race that really took place: both activations fell between the request's arrival and its answer. */
function ofRace(id: string, judge: (race: Race) => Finding): Check {
  return check(id, "system-under-test", (evidence) => {
    const [before, activated, restored, after] = ["tabs-before", "activated", "restored", "tabs-after"].map(
      (name) => observed(evidence, name),
    );
    const held = requests(evidence, { path: "/tabs/first" }).find(
      ({ seq }) => seq > (before?.afterSeq ?? Infinity),
    );
    const answered = evidence.receiver.find(
      ({ kind, request }) => kind === "answered" && request === held?.seq,
    );
    const inTime =
      activated && held && held.seq <= activated.afterSeq && (answered?.seq ?? Infinity) > activated.afterSeq;
    if (!before || !restored || !after || !inTime || listOf(activated.value).length !== 2) {
      return notExercised("The two activations did not happen while the first tab's request was held.");
    }
    return judge({ evidence, held, before, restored, after });
  });
}

export const restoreActivationRace: Check[] = [
  ofRace("restore-fails", ({ restored }) =>
    fieldsOf(restored).outcome === "RESTORE_INTERRUPTED"
      ? holds("The restore failed, although the new tab was in front again.", restored)
      : broken("The restore did not notice that somebody had gone to another tab and back.", restored),
  ),
  ofRace("only-new-tabs-closed", ({ before, after }) => {
    const [was, is] = [listOf(before.value), listOf(after.value)];
    if (was.some((id) => !is.includes(id)))
      return broken("A tab that was open before the restore is gone.", after, before);
    if (is.length > was.length) return broken("A tab that the restore made is still open.", after, before);
    return holds("The lane has exactly the tabs that it had before the restore.", before, after);
  }),
  ofRace("second-never-requested", ({ evidence, before, restored }) => {
    const second = requests(evidence, { path: "/tabs/second" }).find(({ seq }) => seq > before.afterSeq);
    if (second)
      return broken(
        "The second destination reached the receiver after somebody had activated a tab.",
        second,
      );
    const barrier = barrierAfter(evidence, "app", restored.afterSeq);
    return barrier
      ? holds("The second destination was never requested.", barrier)
      : notExercised("The receiver was not shown to be listening.");
  }),
  ofRace("first-reported-sent", ({ held, restored }) => {
    const sent = listOf(fieldsOf(restored).sent) as ({ tab?: unknown; url?: unknown } | null)[];
    return sent.some((request) => request?.tab === 1 && String(request.url).endsWith("/tabs/first"))
      ? holds("The first tab's request reached the receiver, and was reported as sent.", held, restored)
      : broken("The first tab's request reached the receiver, and the agent was not told.", held, restored);
  }),
  ofRace("times-traced", ({ evidence: { spans }, restored }) => {
    const native = spans.find(({ name }) => name === "sessions.native");
    const total = spans.find(({ spanId }) => spanId === native?.parentSpanId);
    const rollback = spans.find(
      ({ name, parentSpanId }) => name === "sessions.rollback" && parentSpanId === total?.spanId,
    );
    if (!native || !rollback || !total)
      return broken("The trace does not give the native, rollback and total time.", restored);
    const [a, b, c] = [native, rollback, total].map(({ startMs, endMs }) => Math.round(endMs - startMs));
    return holds(
      `The trace gives ${a} ms of native work and ${b} ms of rollback, in ${c} ms in all.`,
      native,
      rollback,
      total,
    );
  }),
];
