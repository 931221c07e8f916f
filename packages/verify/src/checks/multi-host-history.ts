import { allObserved, broken, type Check, holds, notExercised, requests } from "./check.ts";
import { type Faults, historyCheck, historyChecks } from "./history.ts";

const faults: Faults = {
  observation: "fault",
  plural: "faults",
  planned: () => 4,
  readFrom: "One of the three hosts was asked about the lanes of all.",
};

const doorsShutFirst = historyCheck("doors-shut-first", faults, (_run, evidence) => {
  const all = requests(evidence, {});
  for (const given of allObserved(evidence, "given-away")) {
    const { prefix } = given.value as { prefix: string };
    const late = all.find(({ path, seq }) => path?.startsWith(prefix) && seq > given.afterSeq);
    if (late)
      return broken(
        `${late.path} arrived from a lane after another host had given a slot of the same name to a new lane.`,
        given,
        late,
      );
  }
  const lastTick = all.findLast(({ path }) => path === "/old/cut/tick");
  if (!lastTick) return notExercised("The page of the host that was cut off never reached the receiver.");
  return holds(
    "Nothing arrived from a lost host's lane once another host had its slot.",
    lastTick,
    ...allObserved(evidence, "given-away"),
  );
});

const claimsShared = historyCheck("claims-shared", faults, ({ arrivals }, evidence) => {
  const tries = allObserved(evidence, "trespassed");
  for (const tried of tries) {
    const { path, seen } = tried.value as { path: string; seen?: string };
    const arrived = arrivals.find((entry) => entry.path === path);
    if (arrived)
      return broken(`${path} arrived, though a lane on another host had claimed it.`, tried, arrived);
    if (seen !== "RECORD_CLAIMED") return notExercised(`${path} was not refused for its claim.`, tried);
  }
  if (tries.length === 0) return notExercised("No lane tried to write under another host's claim.");
  return holds("No write arrived under a claim of a lane on another host.", ...tries);
});

export const multiHostHistory: Check[] = [...historyChecks(faults), doorsShutFirst, claimsShared];
