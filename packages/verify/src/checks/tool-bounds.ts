import type { Check, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

/** What a page reported, which is the query of its request. */
function reportIn({ query = "" }: JournalEntry): string {
  return query.replace("?", "");
}

/** What a tool may answer when its time runs out. */
const TIMED_OUT: readonly unknown[] = ["not-done", "unknown"];

/** `ends` is what the tool may answer for a call that ends in that way. */
function throttledAgain(id: string, step: string, ends: readonly unknown[], what: string): Check {
  return check(id, "receiver", (evidence) => {
    const [[report], call] = [
      requests(evidence, { path: `/visibility/after-${step}` }),
      observed(evidence, step),
    ];
    if (!report || !call || !ends.includes(call.value))
      return notExercised(`No click ${what} in a background page.`);
    const states = reportIn(report).split(",");
    if (states[0] !== "hidden" || !states.includes("visible"))
      return notExercised(`The click that ${what} did not wake a hidden page.`, report, call);
    return states.at(-1) === "hidden"
      ? holds(
          `A hidden page was woken for a click that ${what}, and was hidden again afterwards.`,
          report,
          call,
        )
      : broken(
          `A hidden page was woken for a click that ${what}, and was still awake afterwards.`,
          report,
          call,
        );
  });
}

const sizeRestored = check("size-restored", "receiver", (evidence) => {
  const [[before], [after]] = [
    requests(evidence, { path: "/size/before" }),
    requests(evidence, { path: "/size/after" }),
  ];
  const [timedOut, cutOff] = [observed(evidence, "timed-out"), observed(evidence, "cut-off")];
  const fitted = requests(evidence, { path: "/size/resized" }).find(
    (entry) => before && reportIn(entry) !== reportIn(before),
  );
  if (!before || !fitted || !after || !TIMED_OUT.includes(timedOut?.value) || cutOff?.value !== "STALE_EPOCH")
    return notExercised(
      "No page took a console's size after one click had timed out and another was cut off.",
    );
  const story = `After one click had timed out and a takeover had cut off another, a page of ${reportIn(before)} took the console's ${reportIn(fitted)}`;
  const when = "once the person had handed back and gone to another lane";
  return reportIn(after) === reportIn(before)
    ? holds(`${story}, and had its own size again ${when}.`, before, cutOff, fitted, after)
    : broken(`${story}, and was ${reportIn(after)} ${when}.`, after, before, fitted);
});

const callsFreed = check("calls-freed", "system-under-test", (evidence, { callsAtOnce }) => {
  const [failing, timingOut] = [observed(evidence, "failing"), observed(evidence, "timing-out")];
  if (!failing || !timingOut) return notExercised("The lane was not filled with calls.");
  const refused = [failing, timingOut].find((batch) => fieldsOf(batch).next === "LIMIT");
  if (refused) return broken("A call was refused with LIMIT, though every earlier call had ended.", refused);
  const [failed, timedOut] = [failing, timingOut].map(
    (batch) => fieldsOf(batch).ends as Record<string, unknown>,
  );
  if (
    failed?.UNAVAILABLE !== callsAtOnce ||
    !TIMED_OUT.some((end) => timedOut?.[String(end)] === callsAtOnce)
  )
    return notExercised(
      `It was not ${callsAtOnce} calls that failed and as many that timed out.`,
      failing,
      timingOut,
    );
  if ([failing, timingOut].some((batch) => fieldsOf(batch).next !== "done"))
    return broken("A call failed after the lane's earlier calls had ended.", failing, timingOut);
  return holds(
    `The lane took a further call after ${callsAtOnce} had failed, and again after ${callsAtOnce} had timed out.`,
    failing,
    timingOut,
  );
});

const revealAcknowledged = check("reveal-acknowledged", "system-under-test", (evidence) => {
  const [busy, free] = [observed(evidence, "reveal-while-busy"), observed(evidence, "reveal-when-free")];
  const untrue = [busy, free].find((call) => fieldsOf(call).answer === "shown" && !fieldsOf(call).onScreen);
  if (untrue) return broken('"reveal" answered "shown" for a page that the console was not showing.', untrue);
  if (!busy || !free || fieldsOf(busy).answer !== "unknown" || fieldsOf(free).answer !== "shown")
    return notExercised('"reveal" was not both left unanswered by a console and answered by one.');
  return holds(
    '"reveal" ran out of time while the console\'s person had another lane. Later it answered "shown", and the console had the page on its screen.',
    busy,
    free,
  );
});

const cdpAllowList = check("cdp-allow-list", "system-under-test", (evidence) => {
  const [arrived] = requests(evidence, { path: "/by-unlisted-method" });
  if (arrived)
    return broken('"cdp" sent Page.navigate, which is not on its list, and the request arrived.', arrived);
  const [[twin], tried] = [
    requests(evidence, { path: "/by-listed-method" }),
    observed(evidence, "unlisted-method"),
  ];
  const barrier = tried && barrierAfter(evidence, "app", tried.afterSeq);
  if (!twin || !tried || !barrier)
    return notExercised('"cdp" was not given both a listed and an unlisted method.');
  if (tried.value !== "SCOPE_DENIED")
    return broken('"cdp" did not refuse Page.navigate as SCOPE_DENIED.', tried);
  return holds(
    '"cdp" refused Page.navigate as SCOPE_DENIED, and its request never arrived. One made through Runtime.evaluate did.',
    tried,
    twin,
    barrier,
  );
});

const pagesFreed = check("pages-freed", "operating-system", (evidence) => {
  const [[served], revoked] = [requests(evidence, { path: "/tab/owned" }), observed(evidence, "revoked")];
  const { before, after } = fieldsOf(revoked);
  if (!served || !revoked || !before)
    return notExercised("No browser of an actor was found before its revocation.");
  return after === 0
    ? holds(
        "The browser that had an actor's page ran before that actor was revoked, and was gone afterwards.",
        revoked,
        served,
      )
    : broken("The browser that had an actor's page still ran after that actor was revoked.", revoked, served);
});

export const toolBounds: Check[] = [
  throttledAgain("throttled-after-failure", "failed", ["INVALID"], "failed"),
  throttledAgain("throttled-after-timeout", "timed-out", TIMED_OUT, "timed out"),
  sizeRestored,
  callsFreed,
  revealAcknowledged,
  cdpAllowList,
  pagesFreed,
];
