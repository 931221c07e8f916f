import { broken, type Check, check, type Evidence, type Finding, holds, notExercised } from "../check.ts";
import { type Save, savesOf } from "./save-attempt.ts";

const REPORTED = {
  saved: 'reported "saved"',
  failed: 'reported "failed"',
  unknown: 'reported "unknown"',
  refused: "said that it had done nothing",
  error: "gave an error",
} as const;

interface Case {
  /** The name of its observations. */
  readonly name: string;
  /** As in "for a save that …". */
  readonly that: string;
  /** The receiver's answer. Without one, the receiver holds the request. */
  readonly status?: number;
  readonly right: Save["said"];
  /** The answers that are untrue once the request has arrived. Any other shows nothing. */
  readonly untrue: readonly Save["said"][];
}

const IN_DOUBT = { right: "unknown", untrue: ["saved", "failed", "refused"] } as const;

const ACCEPTED: Case = {
  name: "accepted",
  that: "was answered 200",
  status: 200,
  right: "saved",
  untrue: ["failed", "refused"],
};
const REJECTED: Case = {
  name: "rejected",
  that: "was answered 422",
  status: 422,
  right: "failed",
  untrue: ["saved"],
};
const SERVER_ERROR: Case = { name: "server-error", that: "was answered 504", status: 504, ...IN_DOUBT };
const UNANSWERED: readonly Case[] = [
  { name: "applied", that: "was applied and not answered in time", ...IN_DOUBT },
  { name: "unfinished", that: "arrived and was neither applied nor answered in time", ...IN_DOUBT },
  { name: "given-up", that: "was applied and that its page gave up waiting for", ...IN_DOUBT },
];

function judgeCase(evidence: Evidence, { name, that, status, right, untrue }: Case): Finding {
  const saves = savesOf(evidence, name);
  for (const { said, posts, answered, observation } of saves) {
    // If a held save was sent again and answered, the host knows more than the case supposes.
    if (posts[0] && untrue.includes(said) && (status !== undefined || !answered))
      return broken(`The host ${REPORTED[said]} for a save that ${that}.`, posts[0], observation);
  }
  const save = saves.find(({ arrived, answered }) => arrived && answered?.status === status);
  if (!save?.arrived)
    return notExercised(`By the time of the host's answer, there was no save that ${that}.`);
  const { said, arrived, observation } = save;
  if (said === right)
    return holds(`The host ${REPORTED[said]} for a save that ${that}.`, arrived, observation);
  return notExercised(
    `The host ${REPORTED[said]} for a save that ${that}, where "${right}" is due.`,
    arrived,
    observation,
  );
}

/** A host that calls every outcome unknown is never wrong, so doubt counts only beside the two clear outcomes. */
function inDoubt(id: string, cases: readonly Case[], sentence: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const findings = cases.map((each) => judgeCase(evidence, each));
    const worst =
      findings.find(({ result }) => result === "broken") ?? findings.find(({ result }) => result !== "holds");
    if (worst) return worst;
    if ([ACCEPTED, REJECTED].some((each) => judgeCase(evidence, each).result !== "holds"))
      return notExercised(
        'The host did not report "saved" for a 200 and "failed" for a 422, so its "unknown" shows nothing.',
      );
    return holds(sentence, ...findings.flatMap(({ cited }) => cited));
  });
}

export const portableTimeoutOutcomes: Check[] = [
  ...[ACCEPTED, REJECTED].map((each) =>
    check(each.name, "system-under-test", (evidence) => judgeCase(evidence, each)),
  ),
  inDoubt(
    "time-out",
    UNANSWERED,
    'The host reported "unknown" for three saves that arrived and timed out: one applied, one not yet, and one that its page gave up.',
  ),
  inDoubt("server-error", [SERVER_ERROR], 'The host reported "unknown" for a save that was answered 504.'),
];
