import type { Check, Evidence, Finding } from "../check.ts";
import {
  allObserved,
  barrierAfter,
  broken,
  check,
  holds,
  notExercised,
  observed,
  requests,
} from "../check.ts";
import { answerIn, answerText, resultIn, tabReports } from "./tab-reports.ts";

function neighbourWorks(evidence: Evidence): Finding {
  const [before] = tabReports(evidence, { step: "before", tab: "b" });
  const [ending, ended] = [observed(evidence, "ending"), observed(evidence, "ended")];
  if (!before || !ending || !ended)
    return notExercised("Session A was never ended beside a working page of session B.");
  const since = tabReports(evidence, { action: "work" }).filter(({ entry }) => entry.seq > ended.afterSeq);
  const other = since.find(({ load }) => load !== before.load);
  if (other)
    return broken(
      "After session A's end, session B worked in another page than before.",
      other.entry,
      before.entry,
    );

  // Only a host that still answers can have lost the page: a driver that crashes takes every page with it.
  const [worked, listed] = [allObserved(evidence, "worked").at(-1), observed(evidence, "listed-after")];
  if (!worked || !listed) return notExercised("The host did not answer for session B after session A's end.");
  const dropped = evidence.receiver.find(
    ({ kind, path, seq }) =>
      kind === "abandoned" && path === "/kept-open" && seq > ending.afterSeq && seq <= listed.afterSeq,
  );
  const unlisted = observed(evidence, "listed-before")?.value === true && resultIn(listed) === false;
  const last = since.find(({ step }) => step === `after-${allObserved(evidence, "worked").length}`);
  if (last && !unlisted)
    return answerIn(ended) === "done"
      ? holds(
          "After session A's end, session B's requests came from the same page as before.",
          last.entry,
          before.entry,
        )
      : notExercised(`Told to end session A, the host ${answerText(ended)}.`, ended);

  const asked = `Told to work in it, the host ${answerText(worked)}.`;
  if (dropped)
    return broken(
      `Session B's page dropped its open request when session A ended. ${asked}`,
      dropped,
      worked,
      listed,
    );
  if (unlisted)
    return broken(
      "After session A's end, the host no longer listed session B's page.",
      before.entry,
      listed,
      worked,
    );
  if (answerIn(worked) === "refused")
    return broken(`Session B's page worked only until session A ended. ${asked}`, before.entry, worked);
  return notExercised(`Session B's page fell silent, and nothing shows that it is gone. ${asked}`, worked);
}

export const portableReleaseOwnOnly: Check[] = [
  check("timers-stop", "receiver", (evidence, { calls }) => {
    const [ended, watching] = [observed(evidence, "ended"), allObserved(evidence, "watching").at(-1)];
    const polls = requests(evidence, { path: "/paced/poll" });
    const early = polls.filter(({ seq }) => seq <= (ended?.afterSeq ?? 0));
    const [, second] = early;
    if (!ended || !second) return notExercised("Session A was never ended while its page polled.");
    if (answerIn(ended) !== "done")
      return notExercised(`Told to end session A, the host ${answerText(ended)}.`, ended);
    const [watched] = tabReports(evidence, { step: `after-${Number(watching?.value)}` });
    if (!watching || !watched)
      return notExercised("Session A was not watched for long enough after its end.", ended);
    // The page polls one request at a time, so only the first after the end can have left before it.
    const late = polls.slice(early.length + 1).find(({ seq }) => seq > watching.afterSeq);
    if (late)
      return broken(
        "Session A's page went on polling the receiver after the host had ended the session.",
        late,
        ended,
      );
    const barrier = barrierAfter(evidence, "app", watched.entry.seq);
    if (!barrier) return notExercised("The receiver was not shown to be listening.");
    return holds(
      `Session A's page polled until the session's end, and was then silent while session B made ${Number(calls)} requests at the same pace.`,
      second,
      watched.entry,
      barrier,
    );
  }),
  check("neighbour-works", "receiver", neighbourWorks),
  check("later-session-opens", "receiver", (evidence) => {
    const later = observed(evidence, "later");
    const [before] = tabReports(evidence, { step: "before", tab: "b" });
    if (!later || !before || answerIn(observed(evidence, "ended")) !== "done")
      return notExercised("No session was opened after the end of another.");
    const [loaded] = tabReports(evidence, { step: "c" });
    if (loaded) return holds("A session that was opened after session A's end loaded a page.", loaded.entry);
    const sentence = `Told to load a page in a new session after session A's end, the host ${answerText(later)}.`;
    const neighbour = neighbourWorks(evidence);
    if (answerIn(later) === "refused") return broken(sentence, before.entry, later);
    // An error alone may be the driver's. Beside the loss of B's page, it is the host's.
    const [loss] = neighbour.result === "broken" && answerIn(later) === "error" ? neighbour.cited : [];
    return loss ? broken(sentence, loss, later) : notExercised(sentence, later);
  }),
];
