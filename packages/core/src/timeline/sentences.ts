import { isInDoubt } from "../ledger/effect.ts";
import { titleOf } from "../ledger/title.ts";
import type { Effect, EffectState } from "../schemas/effect.ts";
import type { Grant } from "../schemas/grant.ts";
import type { BrowsingEvent, LaneEnd, LaneEvent, Refusal } from "../schemas/lane-record.ts";
import { counted } from "./counted.ts";
import type { TimelineEntry } from "./entries.ts";
import { grantHeadline, matchedBy } from "./grant-words.ts";

/** An entry without its place in time. */
export type Told = Omit<TimelineEntry, "id" | "at" | "epoch">;

/** What a sentence needs to know of the rest of the lane's history. */
export interface Context {
  /** The event that began each epoch. */
  readonly holders: ReadonlyMap<
    number,
    { readonly holder?: string | undefined; readonly person?: true | undefined }
  >;
  timesOf(refusal: Refusal): number;
}

const ENDINGS: Record<LaneEnd["reason"], string> = {
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
  expired: "Its lease ran out",
  revoked: "Its actor was revoked",
  crashed: "Its browser or host crashed",
  "host-lost": "Its host was lost",
};

const OUTCOMES: Record<EffectState, string> = {
  denied: "denied, and not sent",
  held: "waits for approval",
  "not-sent": "dropped, and not sent",
  "in-flight": "sent, and has no answer yet",
  unknown: "sent, and its outcome is unknown",
  answered: "sent, and answered",
  applied: "sent, and applied",
  "not-applied": "sent, and not applied",
};

const DECISIONS: Record<string, string> = {
  approve: "Approved",
  deny: "Denied",
  applied: "Marked as applied",
  "not-applied": "Marked as not applied",
  different: "Stated to be a different change",
};

const DIALOGS = {
  alert: "A page showed an alert",
  confirm: "A page asked for a confirmation",
  prompt: "A page asked for a text",
  beforeunload: "A page asked whether to leave it",
};

export function endingInWords({ reason, stoppedBy }: LaneEnd): string {
  return stoppedBy === undefined ? ENDINGS[reason] : "Stopped by a person";
}

export function tellEnd(ended: LaneEnd): Told {
  const unclean = ended.cleanup === "incomplete" && "Its clean-up was not complete.";
  return told("control", "The lane ended", undefined, `${endingInWords(ended)}.`, unclean);
}

export function tellBrowsing({ kind, url, times = 1, epoch }: BrowsingEvent, { holders }: Context): Told {
  const person = holders.get(epoch)?.person;
  const again = times > 1 && `${times} times in a row.`;
  if (kind !== "page") return told("dialogs", DIALOGS[kind], url, again);
  if (url !== undefined) return told("pages", "Visited", url, again);
  const text = `${person ? "The person" : "Somebody"} visited ${times === 1 ? "a page" : `${times} pages`}`;
  return told("pages", text, undefined, "Addresses are not kept during a takeover.");
}

export function tellEffect(effect: Effect, { holders }: Context): Told {
  const { id, state, status, method, url, cause, reason, decisions = [], epoch } = effect;
  const outcome = `${OUTCOMES[state]}${status === undefined ? "" : ` (${status})`}`;
  return {
    ...told(
      "effects",
      `${titleOf(effect)}: ${outcome}`,
      `${method} ${url}`,
      cause !== undefined && `Cause: ${cause}.`,
      holders.get(epoch)?.person && "A person had the lane.",
      ...decisions.map(({ decision, by }) => `${DECISIONS[decision] ?? decision} by ${by}.`),
      state === "answered" && isInDoubt(effect) && "The agent did not hear the outcome.",
      state === "denied" || state === "not-sent"
        ? reason && answerOf(reason)
        : reason && `Reason: ${reason.replace(/\.$/, "")}.`,
    ),
    effect: { id, state, decided: decisions.length > 0 },
  };
}

/** Nothing for an event that says no more than those around it, or that is about readiness. */
export function tellEvent(event: LaneEvent, context: Context): Told | undefined {
  switch (event.kind) {
    case "acquired":
      return told("control", changeOfHands(event.epoch, context), undefined, `Epoch ${event.epoch}.`);
    case "expired":
      return told("control", `The lease of ${event.holder} ran out, which shut the lane`);
    case "stopped":
      return told("control", "A person stopped the lane", undefined, `They were signed in as ${event.by}.`);
    case "admitted":
      return told("control", "The person admitted an origin until the hand-back", event.origin);
    case "blocked":
      return told("control", "Changes were blocked, because the lane is signed in to another account");
    case "cleared":
      return told("control", "The block on the lane's changes was lifted");
    case "policy":
      return told("control", `Version ${event.version} of the policy came into force`);
    case "secret-used":
      return told("control", `The secret "${event.name}" was used to sign in`, event.origin);
    case "checked":
      if (event.result === "holds") return undefined;
      return told(
        "control",
        `The check "${event.name}" ${event.result === "broken" ? "failed" : "had no answer"}`,
        undefined,
        event.finding,
      );
    case "token-withheld":
      return told("refusals", "Searches were sent without their anti-forgery token", event.origin);
    case "refused":
      return tellRefusal(event, context);
    case "downloaded":
      return told("downloads", "Downloaded", event.file, `${counted(event.bytes, "byte")}.`);
    case "grant":
      return tellGrant(event.grant);
    case "vacated":
    case "released":
    case "observed":
      return undefined;
  }
}

function changeOfHands(epoch: number, { holders }: Context): string {
  const [before, now] = [holders.get(epoch - 1), holders.get(epoch)];
  if (before === undefined) return `The lane opened for ${now?.holder}`;
  if (now?.person)
    return before.person ? "A person took over again" : `A person took over from ${before.holder}`;
  if (before.person) return `The person handed the lane back to ${now?.holder}`;
  if (before.holder === now?.holder) return `${now?.holder} carried on under a new lease`;
  return `The lane was handed from ${before.holder} to ${now?.holder}`;
}

function tellRefusal(event: Extract<LaneEvent, { kind: "refused" }>, context: Context): Told {
  const { at: _at, epoch: _epoch, kind: _kind, ...refusal } = event;
  const { door, code, subject, error, message } = refusal;
  const refused = { network: "Refused a request", command: "Refused a command", api: "Refused a call" }[door];
  const text = error
    ? `Could not load (${error})`
    : `${subject === "download" ? "Refused a download" : refused} (${code})`;
  const times = context.timesOf(refusal);
  const again = times > 1 && `${counted(times, "time")} in this lane.`;
  return {
    ...told("refusals", text, subject === "download" ? undefined : subject, answerOf(message), again),
    refusal,
  };
}

function tellGrant(grant: Grant): Told {
  const { id, state, origin, allows, reason } = grant;
  const why = state === "waiting" && reason && `The agent's reason: ${JSON.stringify(reason)}`;
  const subject = matchedBy(grant)?.replaceAll("\n", ", ") ?? origin;
  return { ...told("grants", grantHeadline(grant), subject, allows, why), grant: { id, state } };
}

/** A refusal speaks to the agent, and the person who reads it must not take it for advice. */
function answerOf(message: string): string {
  return `laneproof answered: “${message}”`;
}

function told(
  kind: Told["kind"],
  text: string,
  subject?: string,
  ...details: (string | false | undefined)[]
): Told {
  return { kind, text, subject, details: details.filter((detail): detail is string => Boolean(detail)) };
}
