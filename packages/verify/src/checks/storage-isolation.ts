import { broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";
import { STATE_CHANNELS } from "./state-channels.ts";

/** Each agent's page tells the receiver what it found in a channel, as `/read/ACTOR/CHANNEL?FOUND`. */
export const storageIsolation: Check[] = STATE_CHANNELS.map(({ id, what, oneWay }) =>
  check(id, "system-under-test", (evidence, { marker }) => {
    const query = `?${String(marker)}`;
    const reports = requests(evidence, { path: `/read/b/${id}` });
    // A cookie is named after its channel, so the receiver sees it even where the page cannot.
    const leak = reports.find((report) => report.query === query || report.cookies?.includes(id));
    if (leak) return broken(`Agent B read what agent A wrote, through ${what}.`, leak);

    const problem = observed(evidence, id);
    if (problem)
      return notExercised(`The probe could not try ${what}: ${JSON.stringify(problem.value)}.`, problem);
    const [written] = requests(evidence, { path: `/read/a/${id}`, ...(oneWay ? {} : { query }) });
    if (!written) return notExercised(`Agent A could not read back its own marker through ${what}.`);
    const looked = reports.find(({ seq }) => seq > written.seq);
    if (!looked) return notExercised(`Agent B never reported what it found through ${what}.`, written);
    const wrote = oneWay ? "offered its marker" : "read its marker back";
    return holds(`Agent A ${wrote} through ${what}, and agent B did not find it.`, written, looked);
  }),
);
