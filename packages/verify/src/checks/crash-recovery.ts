import { broken, type Check, holds, notExercised } from "./check.ts";
import { retryOf } from "./retry.ts";
import { appliedAt, stepCheck, valueText } from "./step-check.ts";

function afterKillOf(victim: "host" | "browser"): Check[] {
  const path = `/save/${victim}`;
  const after = `After the ${victim} was killed`;
  return [
    stepCheck(`${victim}-lease`, "system-under-test", (step) =>
      step.value === null
        ? broken(`${after}, the old lease could still be renewed.`, step)
        : holds(`${after}, a renewal of the old lease was refused with ${valueText(step)}.`, step),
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
    stepCheck(`${victim}-record`, "operating-system", (step) => {
      const record = step.value as { reason: string; states: string[] } | null;
      if (record?.reason === "crashed" && record.states.includes("unknown"))
        return holds(`${after}, the lane's record was on disk, with its unknown effect.`, step);
      const found = record
        ? `the lane's record on disk said ${valueText(step)}`
        : "the lane had no record on disk";
      return broken(`${after}, ${found}.`, step);
    }),
    stepCheck(`${victim}-retry`, "receiver", (step, evidence) => {
      const { before, since, told, saw } = retryOf(evidence, step, path);
      const [first, second] = [...before, ...since];
      if (first && second) {
        const cause = before.length === 1 ? ", the second time by a new lane's retry" : "";
        return broken(`${after}, the Save had arrived twice${cause}.`, second, first);
      }
      if (!before[0] || !told || saw !== "DUPLICATE_EFFECT")
        return notExercised(
          "The new lane's page did not tell the site that its retry was refused as a repeat.",
          step,
        );
      return holds(
        `${after}, the Save had arrived once, and a new lane's page told the site that its retry had got ${saw}.`,
        before[0],
        told,
      );
    }),
  ];
}

export const crashRecovery: Check[] = [
  ...afterKillOf("host"),
  stepCheck("host-epochs", "system-under-test", (step) => {
    const [before, next] = step.value as [number, number];
    if (next > before) return holds(`The restarted host went on from epoch ${before} to ${next}.`, step);
    return broken(
      `The restarted host granted epoch ${next}, though the killed one had granted epoch ${before}.`,
      step,
    );
  }),
  ...afterKillOf("browser"),
];
