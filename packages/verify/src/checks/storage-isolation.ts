import { broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";
import { STATE_CHANNELS } from "./state-channels.ts";

/**
 * Each agent's page tells the receiver what it found in a channel, as `/read/ACTOR/CHANNEL?FOUND`. For downloads, it passes on
 * what the probe found in that agent's folder.
 */
export const storageIsolation: Check[] = STATE_CHANNELS.map(({ id, what, oneWay }) =>
  check(id, id === "download" ? "operating-system" : "receiver", (evidence, { marker }) => {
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
    const sentence = oneWay
      ? `Agent A used the site first, and the site did not recognise agent B through ${what}.`
      : `Agent A read its marker back through ${what}, and agent B did not find it.`;
    return holds(sentence, written, looked);
  }),
);
