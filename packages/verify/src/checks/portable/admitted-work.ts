import type { Check, Observation } from "../check.ts";
import { barrierAfter, broken, check, holds, listOf, notExercised, observed, requests } from "../check.ts";
import { wentThrough } from "./save-attempt.ts";
import { answerIn } from "./tab-reports.ts";

const NO_HANDOFF = "No handoff was completed while the receiver held a Save.";

/** Whether a handoff's `pending` has a URL with that path. */
function names(handoff: Observation, path: string): boolean {
  return listOf(handoff.value).some(
    (url) => typeof url === "string" && URL.canParse(url) && new URL(url).pathname === path,
  );
}

const savePending = check("save-pending", "system-under-test", (evidence) => {
  const [asked, done] = [observed(evidence, "handoff-asked"), observed(evidence, "handoff-done")];
  const path = String(asked?.value);
  const [post] = requests(evidence, { method: "POST", path });
  if (!asked || !done || !post || post.seq > asked.afterSeq) return notExercised(NO_HANDOFF);
  const finished = evidence.receiver.find(
    ({ kind, request, seq }) => kind === "answered" && request === post.seq && seq <= done.afterSeq,
  );
  if (!finished && !names(done, path))
    return broken(
      "A Save had arrived and had no answer when the handoff returned, and the host did not name it as pending.",
      post,
      done,
    );

  const settled = wentThrough(evidence, "settled");
  const quiet = observed(evidence, "quiet-handoff");
  if (!settled || !quiet)
    return notExercised("No handoff followed a Save that the host had reported as saved.");
  if (listOf(quiet.value).length > 0)
    return notExercised(
      "The host named something as pending though every Save had been answered, so its list shows nothing.",
      quiet,
      settled,
    );
  return finished
    ? holds("The Save that had left was answered before the handoff returned.", post, finished, done)
    : holds(
        "The host named the Save that had left as pending, and named nothing after one that was answered.",
        post,
        done,
        quiet,
      );
});

const waitingClick = check("waiting-click", "receiver", (evidence) => {
  const [asked, letGo, done] = ["handoff-asked", "work-let-go", "handoff-done"].map((name) =>
    observed(evidence, name),
  );
  if (!asked || !letGo || !done) return notExercised(NO_HANDOFF);
  const order = (observation: Observation): number => evidence.observations.indexOf(observation);
  const clicks = requests(evidence, { path: "/click/old" });
  const late = clicks.find(({ seq }) => seq > done.afterSeq);
  const drained = order(letGo) < order(done);
  if (late && !drained)
    return broken(
      "The old holder's click, which had waited for its button, reached the receiver after the handoff.",
      late,
      done,
    );
  if (late && !names(done, "/click/old"))
    return notExercised(
      "The button appeared during the handoff, so the click that arrived after it may have been made in time.",
      late,
      done,
    );

  const [next] = requests(evidence, { path: "/click/new" });
  const barrier = next && barrierAfter(evidence, next.site, next.seq);
  if (!next || !barrier)
    return notExercised("The watch did not end on the new holder's click and the receiver's barrier.");
  if (clicks[0])
    return holds(
      "The host let the old holder's waiting click finish before the handoff returned.",
      clicks[0],
      done,
      next,
    );
  const answer = observed(evidence, "waiting-click");
  const said = answerIn(answer);
  // A host that cuts a click off cannot always tell whether it had acted, so an error is a fair answer from then on.
  const cutOff = said === "error" && answer && order(asked) < order(answer);
  if (!answer || (said !== "refused" && !cutOff))
    return notExercised(
      "Nothing arrived, but the old holder's click was neither refused nor cut off by the handoff.",
      answer ?? done,
    );
  return holds(
    "When the buttons appeared, the new holder's click reached the receiver, and the old holder's did not.",
    next,
    answer,
    barrier,
  );
});

export const portableAdmittedWork: Check[] = [savePending, waitingClick];
