import { setTimeout as pause } from "node:timers/promises";
import {
  judgeReadiness,
  type LaneEvent,
  LaneproofError,
  originOf,
  type PageObservation,
  type Readiness,
  type ReadyJudgement,
  type ReadyState,
  type Standing,
} from "@laneproof/core";
import { observePage } from "../browser/contexts/observe-page.ts";
import type { CdpSession } from "../browser/pipe.ts";
import { within } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

const DEFAULT_TIMEOUT_MS = 10_000;
const POLL_MS = 50;
/** A check that starts just before the deadline still gets this long, so that a short wait sees the page once. */
const LEAST_CHECK_MS = 2000;
const MOST_RECORDED = 1000;
const UNSEEN: ReadyJudgement = { outcome: "timeout", settled: false, unmet: ["document"] };
const BY_FINDING = {
  expected: "ready",
  other: "unexpected-account",
  "signed-out": "login",
  unreadable: "timeout",
} as const;

/** Waits until a page of the lane is in the described state, or clearly will not be, and records the result. */
export async function awaitReady(
  parts: LaneParts,
  standing: Standing,
  state: ReadyState,
  abandoned: AbortSignal,
): Promise<Readiness> {
  const { account, history, lease } = parts;
  const requireStanding = (): void => {
    const refusal = lease.refusal(standing);
    if (refusal) throw refusal;
  };
  requireStanding();
  if (state.checkAccount && !account.hasCheck)
    throw new LaneproofError(
      "INVALID",
      'This lane has no account check. Remove "checkAccount", or bind one to its slot.',
    );

  const began = performance.now();
  const deadline = began + (state.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const page = state.page ?? parts.browser.pages().at(-1)?.targetId;
  let seen: PageObservation | undefined;
  let judged = UNSEEN;
  for (;;) {
    const now = await within(
      Math.max(deadline - performance.now(), LEAST_CHECK_MS),
      observePage(sessionOf(parts, page), state),
    );
    requireStanding();
    seen = now === "late" ? undefined : now;
    judged = seen ? judgeReadiness(state, seen) : UNSEEN;
    if (judged.settled || account.blocked || abandoned.aborted || performance.now() >= deadline) break;
    await pause(POLL_MS);
  }
  const { outcome, unmet } = await withAccount(parts, state, judged, abandoned);
  requireStanding();

  // The target of Chromium's error page has the address that failed.
  const address = seen?.url.startsWith("chrome-error:")
    ? parts.browser.targets.get(page ?? "")?.url
    : undefined;
  const failure = seen?.status ? undefined : parts.gate.failures.at(address);
  const observation: Readiness["observation"] = {
    origin: seen && originOf(URL.parse(address ?? "") ?? new URL(seen.url)),
    status: seen?.status || undefined,
    ...(failure && { error: failure.error, reason: failure.message }),
    document: seen?.document ?? "unresponsive",
    unmet,
    waitedMs: Math.round(performance.now() - began),
  };
  const answer: Readiness = { outcome, observation };
  if (state.screenshot) {
    // A page that does not respond draws nothing, so its answer does not wait for a picture.
    answer.screenshot = seen
      ? await parts.screenshots.keep(page ?? "", standing, abandoned)
      : { notKept: "failed" };
    requireStanding();
  }
  if (belongsInRecord(answer, history.events, abandoned))
    history.add(standing.epoch, { kind: "observed", ...answer });
  return answer;
}

/** A file that was kept is always named. */
function belongsInRecord(
  { screenshot }: Readiness,
  events: readonly LaneEvent[],
  abandoned: AbortSignal,
): boolean {
  if (screenshot && "file" in screenshot) return true;
  return !abandoned.aborted && events.filter(({ kind }) => kind === "observed").length < MOST_RECORDED;
}

async function withAccount(
  { account, terms }: LaneParts,
  state: ReadyState,
  judged: ReadyJudgement,
  abandoned: AbortSignal,
): Promise<Pick<ReadyJudgement, "outcome" | "unmet">> {
  // Block only if the expected account is the lane's own, and the page has settled on showing another.
  const wrong = judged.outcome === "unexpected-account" && judged.settled;
  if (wrong && state.account?.name === terms.account) account.block();
  const unmet = [...new Set([...judged.unmet, "account"])];
  if (account.blocked) return { outcome: "unexpected-account", unmet };
  if (judged.outcome !== "ready" || !state.checkAccount) return judged;
  const outcome = BY_FINDING[await account.check(abandoned)];
  return outcome === "ready" ? judged : { outcome, unmet };
}

function sessionOf(parts: LaneParts, page: string | undefined): CdpSession {
  const session = parts.browser.pageSessions.get(page ?? "");
  if (session) return session;
  throw new LaneproofError("UNAVAILABLE", "This lane has no such page. Open one, or name one that is open.");
}
