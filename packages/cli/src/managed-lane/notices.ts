import { type Declaration, type Grant, isInDoubt } from "@laneproof/core";
import { warn } from "../terminal/print.ts";
import { commandToGrant, flagsOfGrants, flagsToAllow, narrowerThanAllEffects } from "./hints.ts";
import type { ManagedLane, LaneNotice, LaneOutcome } from "./managed-lane.ts";
import { openWebHint } from "./open-web-hint.ts";

/** Prints a notice as one line on standard error. */
export function printNotice(notice: LaneNotice): void {
  warn(sentence(notice).replaceAll("\n", " "));
}

function sentence(notice: LaneNotice): string {
  switch (notice.kind) {
    case "refused": {
      const { subject, code, error, message } = notice.refusal;
      return `${error ? `could not load ${subject} (${error})` : `refused ${subject} (${code})`}. ${message}`;
    }
    case "grant":
      return grantSentence(notice.grant, notice.stateDir);
    case "away":
      return `${notice.holder} has control of the lane. Its CDP URL is dead until the lane is handed back.`;
    case "back":
      return "The lane was handed back. Its CDP URL is good again: connect anew.";
    case "resumed":
      return "The lease ran out, as in a sleep. Nobody else had the lane, so it carries on under a new epoch.";
    case "differs":
      return notice.how;
    case "released":
      return "The lane has ended, and its CDP URL is dead. Start the command again for a new one.";
    case "stopped":
      return "A person stopped the lane, and its CDP URL is dead. Ask them before you start it again.";
    case "lost":
      return `The lease cannot be kept. ${notice.why}`;
  }
}

/** The agent's reason is left out: on this line it could pass for laneproof's own words. */
function grantSentence(
  { id, state, allows, rule, warning, reason, action, decidedBy, withdrawnBy }: Grant,
  stateDir: string | undefined,
): string {
  if (withdrawnBy !== undefined) return `${id} was withdrawn by ${withdrawnBy}.`;
  if (reason === undefined && state !== "revoked") {
    const matched = action
      ? ` Action: ${JSON.stringify(action.text)}`
      : rule && ` Rule: ${JSON.stringify(rule)}`;
    return `${decidedBy} decided for the rest of the lane (${id}): ${allows}${matched ?? ""}`;
  }
  if (state === "granted" || state === "declined") return `${id} was ${state} by ${decidedBy}.`;
  if (state !== "waiting") return `${id} has ended with the handoff.`;
  const asked = [allows, rule && `Rule: ${JSON.stringify(rule)}`, warning].filter(Boolean).join(" ");
  return `The agent's request for permission waits: ${asked} "laneproof grants" shows its reason. To grant it: ${commandToGrant(id, stateDir)}`;
}

/** A command that ignores its lane has no guard, and nothing else would show it. */
export function warnIfUnused(outcome: LaneOutcome): void {
  if (outcome.kind !== "recorded" || !outcome.record.checks.some(({ name }) => name === "client-connected"))
    return;
  warn(
    "No client ever connected to the lane. If the command used a browser, that was not guarded: give it {cdp}, or have it read LANEPROOF_CDP_URL.",
  );
}

/** Tells where the lane's record and files are, and which flags would have allowed what was refused. */
export function printOutcome(lane: ManagedLane, outcome: LaneOutcome, declaration: Declaration): void {
  if (outcome.kind === "left")
    warn(`Somebody else has control of ${lane.id}, so it stays open for them to release.`);
  else if (outcome.kind === "lost") {
    warn(
      `${lane.id} could not be released. ${outcome.why} If the host died, the next one on this state folder writes the record.`,
    );
  } else {
    const { ended, recordFile, downloads, effects } = outcome.record;
    for (const { id, method, url, state, cause } of effects.filter(isInDoubt)) {
      const fate =
        state === "unknown" ? "nobody knows what became of it" : "its outcome did not reach the agent";
      warn(
        `${method} ${url} was sent, and ${fate}. Look on the site before repeating it (${[id, cause ?? []].flat().join(", ")}).`,
      );
    }
    if (downloads.length > 0) warn(`Downloads are in ${lane.downloadsDir}`);
    warn(
      `${lane.id} ended (${ended.stoppedBy === undefined ? ended.reason : "stopped by a person"}). Its record is ${recordFile}`,
    );
  }
  const narrower = "record" in outcome ? narrowerThanAllEffects(outcome.record.effects) : [];
  if (narrower.length > 0) {
    const lines = [
      ...narrower,
      '"laneproof learn URL" writes a preset for your application, and --effects approve asks about each change.',
    ];
    warn(
      `Some requests were refused as changes. The narrowest ways to let them pass:\n  ${lines.join("\n  ")}`,
    );
  }
  const granted = "record" in outcome ? flagsOfGrants(outcome.record.grants ?? []) : [];
  const flags = flagsToAllow(lane.refusals, declaration).filter((flag) => !granted.includes(flag));
  if (flags.length > 0) warn(`To allow what was refused, add those that you trust of:\n  ${flags.join(" ")}`);
  const openWeb = openWebHint(lane.refusals, declaration);
  if (openWeb !== undefined) warn(openWeb);
  if (granted.length === 0) return;
  const wider =
    (declaration.effects ?? "none") !== "none" && granted.some((flag) => flag.startsWith("--allow"))
      ? " (unlike a grant, --allow lets --effects apply on its origin)"
      : "";
  warn(`Grants end with their lane. To declare them next time${wider}:\n  ${granted.join("\n  ")}`);
}
