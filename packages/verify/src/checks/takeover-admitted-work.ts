import type { Effect } from "@laneproof/core";
import { broken, type Check, holds, notExercised, observed } from "./check.ts";
import { appliedAt, posts, stepCheck, valueText } from "./step-check.ts";

const SAVE = "/records/7";

interface Takeover {
  readonly from?: number;
  readonly to?: number;
  readonly pending: readonly Effect[];
}

export const takeoverAdmittedWork: Check[] = [
  stepCheck("late-command", "system-under-test", (step, evidence) => {
    const [late] = posts(evidence, "/late");
    if (late)
      return broken("A command that the agent gave after the takeover reached the receiver.", late, step);
    if (step.value !== "disconnected")
      return broken(`The agent's command still ran after the takeover, and gave ${valueText(step)}.`, step);
    return holds("The agent's command after the takeover failed, and nothing of it arrived.", step);
  }),
  stepCheck("planted-timer", "receiver", (step, evidence) => {
    const [planted] = posts(evidence, "/planted");
    if (planted)
      return broken(
        "A timer that the agent left in the page reached the receiver after the takeover.",
        planted,
      );
    const form = observed(evidence, "form");
    if (form?.value !== "the agent's text")
      return notExercised("The page was not kept, with its half-filled form.");
    if (step.value !== "held")
      return notExercised(`The timer's request was ${valueText(step)}, and not held.`, step);
    return holds(
      "The page and its timer were kept, and the timer's request was held and never arrived.",
      step,
      form,
    );
  }),
  stepCheck(
    "save-pending",
    "system-under-test",
    (step, evidence) => {
      const [save] = posts(evidence, SAVE);
      const underWay =
        save && save.seq <= step.afterSeq && (appliedAt(evidence, SAVE)?.seq ?? Infinity) > step.afterSeq;
      if (!underWay) return notExercised("No Save was waiting at the receiver during the takeover.");
      const { from = 0, to = 0, pending } = step.value as Takeover;
      if (!pending.some(({ url, epoch }) => url.endsWith(SAVE) && epoch === from))
        return broken(
          "A Save was waiting at the receiver, and the new holder was not told of it.",
          save,
          step,
        );
      if (to <= from) return broken(`The takeover left the epoch at ${to}.`, step);
      return holds(
        `The holder of epoch ${to} was told that a Save of epoch ${from} was pending.`,
        step,
        save,
      );
    },
    "taken-over",
  ),
  stepCheck("save-settled", "system-under-test", (step, evidence) => {
    const applied = appliedAt(evidence, SAVE);
    if (!applied) return notExercised("The Save was never applied.");
    const { effect, saves } = step.value as { effect?: Effect; saves: number };
    const [, again] = posts(evidence, SAVE);
    if (again || saves !== 1) return broken("The Save was not applied exactly once.", again ?? step);
    if (effect?.state !== "answered")
      return broken(
        `The Save was applied after the takeover, and the ledger has no answer to it: its state is ${effect?.state ?? "missing"}.`,
        applied,
        step,
      );
    return holds(
      "The Save was applied once after the takeover, and the ledger has its answer.",
      applied,
      step,
    );
  }),
];
