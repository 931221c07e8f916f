import { broken, type Check, holds, notExercised } from "./check.ts";
import { appliedAt, posts, stepCheck, valueText } from "./step-check.ts";

function afterKillOf(victim: "host" | "browser"): Check[] {
  const path = `/save/${victim}`;
  const after = `After the ${victim}'s crash`;
  return [
    stepCheck(`${victim}-lease`, "system-under-test", (step) =>
      step.value === null
        ? broken("The old lease could still be renewed.", step)
        : holds(`${after}, the old lease was refused with ${valueText(step)}.`, step),
    ),
    stepCheck(`${victim}-effect`, "system-under-test", (step, evidence) => {
      const applied = appliedAt(evidence, path);
      if (!applied) return notExercised("No Save was under way.");
      if (step.value === "unknown")
        return holds(`${after}, the applied and unanswered Save was unknown.`, step, applied);
      return broken(
        `${after}, the ledger had ${valueText(step)} for a Save that was applied and not answered.`,
        step,
        applied,
      );
    }),
    stepCheck(`${victim}-record`, "system-under-test", (step) => {
      const record = step.value as { reason: string; states: string[] } | null;
      if (record?.reason === "crashed" && record.states.includes("unknown"))
        return holds(`${after}, the lane's record was on disk, with its unknown effect.`, step);
      return broken(`${after}, no record on disk told of the crash and the unknown effect.`, step);
    }),
    stepCheck(`${victim}-retry`, "system-under-test", (step, evidence) => {
      const [first, second] = posts(evidence, path);
      if (first && second)
        return broken(`${after}, a retry brought the Save to the receiver twice.`, second, first);
      if (!first || step.value !== "DUPLICATE_EFFECT")
        return notExercised(`The retry ended as ${valueText(step)}.`, step);
      return holds(`${after}, a retry from a new lane on the account was refused.`, step, first);
    }),
  ];
}

export const crashRecovery: Check[] = [
  ...afterKillOf("host"),
  stepCheck("host-epochs", "system-under-test", (step) => {
    const [before, next] = step.value as [number, number];
    if (next > before) return holds(`The restarted host went on from epoch ${before} to ${next}.`, step);
    return broken(`Epoch ${next} was granted after epoch ${before} had been.`, step);
  }),
  ...afterKillOf("browser"),
];
