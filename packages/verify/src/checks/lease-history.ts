import type { Check } from "./check.ts";
import { historyChecks } from "./history.ts";

export const leaseHistory: Check[] = historyChecks({
  observation: "killed",
  plural: "kills",
  planned: ({ kills }) => Number(kills),
});
