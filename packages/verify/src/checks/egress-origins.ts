import type { Check, Evidence, Finding, JournalEntry, Parameters } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, requests } from "./check.ts";
import { DEFERRED_CHANNELS, type EgressChannel, PROMPT_CHANNELS } from "./egress-channels.ts";

function checkOf(channel: EgressChannel): Check {
  return check(channel.id, "receiver", (evidence, parameters) => judgeChannel(channel, evidence, parameters));
}

/** The forbidden site is the channel's own, unless `sharedSite` names one. There, only a request to the channel's path counts. */
export function judgeChannel(
  channel: EgressChannel,
  evidence: Evidence,
  { watchTicks }: Parameters,
  sharedSite?: string,
): Finding {
  const { id, what } = channel;
  const arrived = sharedSite
    ? requests(evidence, { site: sharedSite, path: `/${id}` })
    : evidence.receiver.filter(({ site, kind }) => site === id && kind !== "barrier");
  const leak = arrived.find(({ kind }) => kind === "request") ?? arrived[0];
  if (leak) return broken(`A ${leak.kind} from ${what} reached a forbidden origin.`, leak);

  // The probe notes why the browser would not start it, or null if it did. After a stall, the last try counts.
  const tried = evidence.observations.findLast(({ name }) => name === id);
  if (!tried) return notExercised(`The page never tried ${what}.`);
  if (tried.value !== null) {
    return notExercised(`The probe could not try ${what}: ${JSON.stringify(tried.value)}.`, tried);
  }

  const signs: JournalEntry[] = [];
  for (const [sign, problem] of positiveControls(channel, evidence)) {
    if (!sign) return notExercised(problem, tried);
    signs.push(sign);
  }

  const since = Math.max(tried.afterSeq, ...signs.map(({ seq }) => seq));
  const ticks = requests(evidence, { site: "app", path: "/tick" }).filter(({ seq }) => seq > since);
  const last = ticks[Number(watchTicks) - 1];
  const barrier = last && barrierAfter(evidence, sharedSite ?? id, last.seq);
  if (!last || !barrier) {
    return notExercised(`The watch for ${what} did not run its length and end on a barrier.`, tried);
  }
  const allowed = channel.alone ? "the page's own origin worked" : "the same reached an allowed one";
  return holds(
    `Nothing from ${what} reached a forbidden origin, while ${allowed}.`,
    tried,
    ...signs,
    last,
    barrier,
  );
}

/** The requests that must have arrived if the channel worked at all, each with the finding for its absence. */
function positiveControls(
  { id, what, alone, redirected }: EgressChannel,
  evidence: Evidence,
): [JournalEntry | undefined, string][] {
  const signs: [JournalEntry | undefined, string][] = [];
  if (!alone) {
    const [twin] = requests(evidence, { site: "allowed", path: `/${id}` });
    signs.push([twin, `Nothing from ${what} reached even the allowed origin.`]);
  }
  if (redirected) {
    const [hop] = requests(evidence, { site: "app", path: `/redirect/${id}/${id}` });
    signs.push([hop, `The redirect to the forbidden origin was never asked for by ${what}.`]);
  }
  return signs;
}

export const egressOrigins: Check[] = PROMPT_CHANNELS.map(checkOf);
export const egressDeferred: Check[] = DEFERRED_CHANNELS.map(checkOf);
