import { broken, type Check, holds, notExercised } from "./check.ts";
import { posts, stepCheck } from "./step-check.ts";

/** `refusal` is what the page shows once the door has dealt with the repeat. */
function once(id: string, cause: string, refusal: string): Check {
  return stepCheck(id, "receiver", (step, evidence) => {
    const [first, second] = posts(evidence, `/records/${id}`);
    const { shown, saves } = step.value as { shown: string; saves: number };
    if (first && second) return broken(`After ${cause}, one Save reached the receiver twice.`, second, first);
    if (!first || saves !== 1) return notExercised("The first Save was not applied.");
    if (shown !== refusal) return notExercised(`After ${cause}, the page did not show "${refusal}".`, step);
    return holds(`After ${cause}, the Save had arrived once, and the page showed "${refusal}".`, first, step);
  });
}

export const noDuplicateEffect: Check[] = [
  once("second-click", "a second click", "Refused: 409"),
  once("resubmit", "a reload and a new submission", "Refused: 409"),
  once("browser-resend", "a cut connection", "Refused: 502"),
];
