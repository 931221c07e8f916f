import type { Check, Evidence, JournalEntry } from "./check.ts";
import { broken, check, holds, notExercised, observed, requests } from "./check.ts";
import { LASTING_STATE_CHANNELS, STATE_CHANNELS, type StateChannel } from "./state-channels.ts";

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

const AT_THE_SAME_TIME: Check[] = STATE_CHANNELS.map((channel) => {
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

const LATER_SESSION = check("later-session", "receiver", (evidence, { marker, laterSessions }) => {
  const ended = observed(evidence, "ended");
  if (!ended) return notExercised("Agent A's session was never ended.");
  const readers = Array.from({ length: Number(laterSessions) }, (_, at) =>
    LASTING_STATE_CHANNELS.map((channel) => ({
      ...channel,
      ...searchOf(channel, evidence, { writer: "a", reader: `later-${at + 1}`, marker: String(marker) }),
    })).filter(({ written }) => written),
  );
  for (const [at, searches] of readers.entries()) {
    const leaked = searches.filter(({ leak }) => leak);
    const [first, ...more] = leaked.flatMap(({ leak }) => leak ?? []);
    if (first) {
      const ids = leaked.map(({ id }) => id).join(", ");
      const sentence = `Session ${at + 1} of those opened after agent A had ended read what A wrote, through ${leaked.length} of ${searches.length} channels: ${ids}.`;
      return broken(sentence, first, ...more);
    }
  }
  const count = readers[0]?.length ?? 0;
  if (count === 0) return notExercised("Agent A could not read back its own marker through any channel.");
  const missed = readers.flat().find(({ looked }) => !looked);
  if (missed)
    return notExercised(`A later session never reported what it found through ${missed.what}.`, ended);
  return holds(
    `After agent A had ended, ${readers.length} later sessions found its marker in none of the ${count} lasting channels that it had used.`,
    ...readers.flatMap(([search]) => search?.looked ?? []),
    ended,
  );
});

export const storageIsolation: Check[] = [...AT_THE_SAME_TIME, LATER_SESSION];
