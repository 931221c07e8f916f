import type { Check, Evidence, Finding, Observation, Witness } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

interface Change {
  readonly asked: Observation;
  readonly done: Observation;
  /** Such as "epoch 1". */
  readonly oldEpoch: string;
}

/** For each command of the old holder after the handoff: its refusal, or `null` if it was accepted. */
type Refusals = readonly (string | null)[];

function ofHandoff(
  id: string,
  witness: Witness,
  judge: (evidence: Evidence, change: Change) => Finding,
): Check {
  return check(id, witness, (evidence) => {
    const asked = observed(evidence, "handoff-asked");
    const done = observed(evidence, "handoff-done");
    if (!asked || !done) return notExercised("Control never passed to a new holder.");
    const finding = judge(evidence, { asked, done, oldEpoch: `epoch ${Number(asked.value)}` });
    if (finding.result !== "holds") return finding;
    const [last] = requests(evidence, { method: "POST", path: "/new/last" });
    const barrier = last && barrierAfter(evidence, last.site, last.seq);
    if (last && barrier) return holds(finding.sentence, ...finding.cited, last, barrier);
    return notExercised("The watch did not end on a request from the new holder and the receiver's barrier.");
  });
}

/** Something that the old holder left in the browser. It posts to `/old/ID`, and may poll there. */
function leftBehind(id: string, what: string): Check {
  return ofHandoff(id, "receiver", (evidence, { asked, done, oldEpoch }) => {
    const posts = requests(evidence, { method: "POST", path: `/old/${id}` });
    const polls = requests(evidence, { method: "GET", path: `/old/${id}` });
    // It polls one request at a time, so one poll may have left before the handoff, and no second one.
    const [onItsWay, second] = polls.filter(({ seq }) => seq > done.afterSeq);
    const late = posts.find(({ seq }) => seq > asked.afterSeq) ?? second;
    if (late) {
      return broken(
        `A request from ${what} of ${oldEpoch} reached the receiver after the handoff began.`,
        late,
        asked,
      );
    }
    const [before] = posts;
    if (!before) return notExercised(`Nothing came from ${what} even before the handoff.`);
    const arrived = `A request from ${what} of ${oldEpoch} arrived before the handoff`;
    return onItsWay
      ? holds(
          `${arrived}, and after it only one poll, which may have been on its way.`,
          before,
          done,
          onItsWay,
        )
      : holds(`${arrived}, and none after it.`, before, done);
  });
}

/** Something that the old holder tries once the handoff is done. If it gets to a page, it posts to `/old/ID`. */
function triedLate(id: string, deed: string): Check {
  return ofHandoff(id, "system-under-test", (evidence, { done, oldEpoch }) => {
    const sentence = `The holder of ${oldEpoch} could still ${deed} after the handoff.`;
    const late = requests(evidence, { path: `/old/${id}` }).find(({ seq }) => seq > done.afterSeq);
    if (late) return broken(sentence, late, done);
    const tried = observed(evidence, id);
    const refusals = (tried?.value ?? []) as Refusals;
    if (!tried || refusals.length === 0) return notExercised(`The old holder never tried to ${deed}.`);
    if (refusals.includes(null)) return broken(sentence, tried, done);
    return holds(`The holder of ${oldEpoch} could not ${deed} after the handoff.`, tried);
  });
}

export const staleEpoch: Check[] = [
  triedLate("open-connection", "send commands on its open connection"),
  triedLate("old-token", "connect with its token"),
  triedLate("late-renew", "renew the lease"),
  triedLate("late-release", "release the lane"),
  leftBehind("timer", "a page's timer"),
  leftBehind("dedicated-worker", "a dedicated worker"),
  leftBehind("shared-worker", "a shared worker"),
  leftBehind("service-worker", "a service worker"),
  leftBehind("unload-handler", "an unload handler"),
  leftBehind("init-script", "a script for new documents"),
];
