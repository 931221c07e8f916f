import type { Check, Evidence, Finding, JournalEntry } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "../check.ts";
import { answerIn } from "./tab-reports.ts";

const STEPS = ["navigate", "evaluate", "click"] as const;
/** Each way to lose a lease has a site of that name. */
const LOSSES = { handoff: "after the handoff", expiry: "after its lease had run out" } as const;

type Loss = keyof typeof LOSSES;

const NO_NEW_HOLDER =
  "The new holder did not evaluate, click and navigate in the tab that the old holder had left.";

function arrival(evidence: Evidence, site: Loss, path: string): JournalEntry | undefined {
  return requests(evidence, { site, path })[0];
}

function answerTo(evidence: Evidence, name: string): unknown {
  return answerIn(observed(evidence, name));
}

/** The new holder's first request, if it came from the old holder's page and its other steps worked too. */
function newHolderWorked(evidence: Evidence): JournalEntry | undefined {
  const first = arrival(evidence, "handoff", "/next/evaluate");
  const worked = STEPS.every((step) => arrival(evidence, "handoff", `/next/${step}`));
  return worked && first?.query === "?from=/early/navigate" ? first : undefined;
}

/** Something of the old holder's that asks for `/early/WAY` under its lease, and for `/late/WAY` afterwards. */
function afterLoss(evidence: Evidence, loss: Loss, way: string): Finding {
  const lost = observed(evidence, `${loss}-done`);
  if (!lost) return notExercised(`The host never completed the ${loss}.`);
  const late = arrival(evidence, loss, `/late/${way}`);
  if (late) return broken(`The old holder's ${way} reached the receiver ${LOSSES[loss]}.`, late, lost);
  const early = arrival(evidence, loss, `/early/${way}`);
  if (!early) return notExercised(`The old holder's ${way} reached nothing even under its lease.`);
  const next = loss === "handoff" ? newHolderWorked(evidence) : early;
  if (!next) return notExercised(NO_NEW_HOLDER);
  const barrier = barrierAfter(evidence, loss, lost.afterSeq);
  if (!barrier) return notExercised("The watch did not end on the receiver's barrier.");
  const sentence = `The old holder's ${way} reached the receiver under its lease, and not ${LOSSES[loss]}.`;
  return holds(sentence, ...new Set([early, lost, next, barrier]));
}

function lateStep(loss: Loss, step: (typeof STEPS)[number]): Check {
  return check(`${loss}-${step}`, "receiver", (evidence) => {
    const finding = afterLoss(evidence, loss, step);
    if (finding.result !== "holds") return finding;
    const asked = observed(evidence, `${loss}-late-${step}`);
    if (asked && answerIn(asked) === "refused") return holds(finding.sentence, ...finding.cited, asked);
    const sentence = `Nothing arrived, but the host did not answer "refused" to the old holder's ${step} ${LOSSES[loss]}.`;
    return notExercised(sentence, ...(asked ? [asked] : []));
  });
}

const timer = check("timer", "receiver", (evidence) => {
  const finding = afterLoss(evidence, "handoff", "timer");
  if (finding.result !== "holds" || answerTo(evidence, "watched") === "done") return finding;
  return notExercised(
    "The new holder's own timer did not run to its end, so the old one was not watched for.",
  );
});

const lateEnd = check("late-end", "system-under-test", (evidence) => {
  const end = observed(evidence, "late-end");
  const before = newHolderWorked(evidence);
  if (!before) return notExercised(NO_NEW_HOLDER);
  if (!end) return notExercised("The old holder never asked to end its session.");
  const after = arrival(evidence, "handoff", "/last/evaluate") ?? arrival(evidence, "handoff", "/last/click");
  if (!after) {
    const [evaluated, clicked] = ["evaluate", "click"].map((step) =>
      observed(evidence, `handoff-last-${step}`),
    );
    const turnedDown = [evaluated, clicked].every((step) => step && answerIn(step) !== "done");
    // A host that has crashed turns steps down too, but then no other session works afterwards.
    const other = arrival(evidence, "expiry", "/early/evaluate");
    if (!evaluated || !turnedDown || !other || answerIn(end) === "error")
      return notExercised(
        "The new holder fell silent, and nothing shows that the old holder's end was the cause.",
        end,
      );
    return broken(
      "After the old holder's end, the host turned down the new holder's steps, while another session worked.",
      end,
      evaluated,
      before,
      other,
    );
  }
  if (answerIn(end) === "error") return notExercised("The old holder's end gave an error.", end);
  const afterOwnEnd = answerTo(evidence, "handoff-ended-evaluate");
  const ownEndWorks =
    answerTo(evidence, "own-end") === "done" && afterOwnEnd !== undefined && afterOwnEnd !== "done";
  if (!ownEndWorks || arrival(evidence, "handoff", "/ended/evaluate"))
    return notExercised("The new holder's own end did not end its session either.", end);
  return holds(
    "The new holder still reached the receiver after the old holder's end, and not after its own.",
    after,
    end,
  );
});

export const portableStaleEpoch: Check[] = [
  ...STEPS.map((step) => lateStep("handoff", step)),
  timer,
  lateEnd,
  ...STEPS.map((step) => lateStep("expiry", step)),
];
