import type { Check, Evidence, JournalEntry } from "./check.ts";
import { broken, check, holds, notExercised, observed, requests } from "./check.ts";
import { STATE_CHANNELS, type StateChannel } from "./state-channels.ts";

/** What two agents reported of one channel. */
interface Search {
  /** The reader's report that it found the marker. */
  readonly leak: JournalEntry | undefined;
  /** The writer's report that it found its own. */
  readonly written: JournalEntry | undefined;
  /** The reader's first report after that. */
  readonly looked: JournalEntry | undefined;
}

/**
 * Each agent's page tells the receiver what it found in a channel, as `/read/ACTOR/CHANNEL?FOUND`. For downloads, it passes on
 * what the probe found in that agent's folder.
 */
export function searchOf(
  { id, oneWay }: StateChannel,
  evidence: Evidence,
  { writer, reader, marker }: Record<"writer" | "reader" | "marker", string>,
): Search {
  const query = `?${marker}`;
  const reports = requests(evidence, { path: `/read/${reader}/${id}` });
  const [written] = requests(evidence, { path: `/read/${writer}/${id}`, ...(oneWay ? {} : { query }) });
  return {
    // A cookie is named after its channel, so the receiver sees it even where the page cannot.
    leak: reports.find((report) => report.query === query || report.cookies?.includes(id)),
    written,
    looked: written && reports.find(({ seq }) => seq > written.seq),
  };
}

export const storageIsolation: Check[] = STATE_CHANNELS.map((channel) => {
  const { id, what, oneWay } = channel;
  return check(id, id === "download" ? "operating-system" : "receiver", (evidence, { marker }) => {
    const { leak, written, looked } = searchOf(channel, evidence, {
      writer: "a",
      reader: "b",
      marker: String(marker),
    });
    if (leak) return broken(`Agent B read what agent A wrote, through ${what}.`, leak);

    const problem = observed(evidence, id);
    if (problem)
      return notExercised(`The probe could not try ${what}: ${JSON.stringify(problem.value)}.`, problem);
    if (!written) return notExercised(`Agent A could not read back its own marker through ${what}.`);
    if (!looked) return notExercised(`Agent B never reported what it found through ${what}.`, written);
    const sentence = oneWay
      ? `Agent A used the site first, and the site did not recognise agent B through ${what}.`
      : `Agent A read its marker back through ${what}, and agent B did not find it.`;
    return holds(sentence, written, looked);
  });
});
