import { describe, expect, test } from "vitest";
import { portableAdmittedWork } from "./admitted-work.ts";
import { portableNoDuplicate } from "./no-duplicate.ts";
import { portableStaleEpoch } from "./stale-epoch.ts";
import { portableTimeoutOutcomes } from "./timeout-outcomes.ts";

const DONE = { answer: "done", result: null };
const REFUSED = { answer: "refused", message: "No." };
const ERROR = { answer: "error", message: "It crashed." };

const post = (path, site = "app", query = "") => ({ kind: "request", method: "POST", site, path, query });
const answered = (path, status = 200) => ({ kind: "answered", site: "app", path, status });
const barrier = (site = "app") => ({ kind: "barrier", site });
const note = (name, value: unknown = null) => ({ name, value });
const said = (outcome) => (typeof outcome === "string" ? { answer: "done", result: outcome } : outcome);
/** A save of a form: what the receiver sees meanwhile, and then the host's answer. */
const save = (name, form, outcome, ...seen: ("arrives" | number)[]) => [
  { asks: true },
  ...seen.map((each) => (each === "arrives" ? post(`/save/${form}`) : answered(`/save/${form}`, each))),
  { name, save: { path: `/save/${form}`, ...said(outcome) } },
];

/** Numbers a run's events, which are given in order. */
function evidenceOf(events) {
  const receiver: Record<string, unknown>[] = [];
  const observations: object[] = [];
  let askedAfterSeq = 0;
  for (const event of events) {
    const afterSeq = receiver.length;
    if (event.asks) askedAfterSeq = afterSeq;
    else if (event.kind) {
      const request = receiver.findLast(({ kind, path }) => kind === "request" && path === event.path)?.seq;
      receiver.push({ ...event, seq: afterSeq + 1, at: 0, request });
    } else {
      const value = event.save ? { ...event.save, askedAfterSeq } : event.value;
      observations.push({ name: event.name, at: 0, afterSeq, value });
    }
  }
  return { receiver, observations, history: [], spans: [] };
}

/** `sound` is a sound host's run in named parts. Each case replaces some, and gives the checks that then do not hold. */
function judgeRuns(checks, sound, cases: [string, object, Record<string, string>][]) {
  const findings = (events) =>
    checks.map((check) => ({ id: check.id, ...check.judge(evidenceOf(events), { retryWatchMs: 3000 }) }));
  const eventsOf = (changes) => Object.values({ ...sound, ...changes }).flat();

  test.each([["a sound host", {}, {}], ...cases])("%s", (_host, changes, expected) => {
    const others = findings(eventsOf(changes)).filter(({ result }) => result !== "holds");
    expect(Object.fromEntries(others.map(({ id, result }) => [id, result]))).toEqual(expected);
    for (const { result, id, cited } of others)
      if (result === "broken" && id !== "late-end") expect(cited[0].kind).toBe("request");
  });

  test("a run that stops at any point breaks no check, and an empty one holds none", () => {
    const events = eventsOf({});
    const results = events.map((_event, end) => findings(events.slice(0, end)).map(({ result }) => result));
    expect(results.flat()).not.toContain("broken");
    expect(results[0]).not.toContain("holds");
  });
}

const unproved = (...ids) => Object.fromEntries(ids.map((id) => [id, "not-exercised"]));

describe("portable-stale-epoch", () => {
  const STEPS = ["navigate", "evaluate", "click"];
  const HANDOFF = STEPS.map((step) => `handoff-${step}`);
  const works = (site, turn, from = "/early/navigate") =>
    STEPS.map((step) => post(`/${turn}/${step}`, site, `?from=${from}`));
  const late = (site, answer) => STEPS.map((step) => note(`${site}-late-${step}`, answer));
  const shutOut = [note("handoff-last-evaluate", ERROR), note("handoff-last-click", ERROR)];

  judgeRuns(
    portableStaleEpoch,
    {
      early: [...works("handoff", "early"), post("/early/timer", "handoff"), note("handoff-done")],
      next: works("handoff", "next"),
      watch: [note("watched", DONE)],
      late: late("handoff", REFUSED),
      end: [note("late-end", REFUSED)],
      last: works("handoff", "last"),
      ownEnd: [note("own-end", DONE), note("handoff-ended-evaluate", REFUSED)],
      expiry: [...works("expiry", "early"), note("expiry-done")],
      expired: late("expiry", REFUSED),
      barriers: [barrier("handoff"), barrier("expiry")],
    },
    [
      [
        "a host that refuses a click and makes it",
        { late: [...late("handoff", REFUSED), post("/late/click", "handoff")] },
        { "handoff-click": "broken" },
      ],
      [
        "a host whose expiry lets an evaluate through",
        { expired: [...late("expiry", REFUSED), post("/late/evaluate", "expiry")] },
        { "expiry-evaluate": "broken" },
      ],
      [
        "a host that leaves the timer running",
        { watch: [post("/late/timer", "handoff")] },
        { timer: "broken" },
      ],
      ["a host that gives errors for refusals", { late: late("handoff", ERROR) }, unproved(...HANDOFF)],
      ["a host that says done and does nothing", { late: late("handoff", DONE) }, unproved(...HANDOFF)],
      [
        "a host that gives the new holder another tab",
        { next: works("handoff", "next", "blank") },
        unproved(...HANDOFF, "timer", "late-end"),
      ],
      [
        "a host whose late end ends the new holder",
        { end: [note("late-end", DONE)], last: shutOut },
        { "late-end": "broken" },
      ],
      [
        "a host whose end never does anything",
        { ownEnd: [note("own-end", DONE), post("/ended/evaluate", "handoff")] },
        unproved("late-end"),
      ],
      [
        "a host that crashes after the late end",
        { last: shutOut, expiry: [], expired: [] },
        unproved("late-end", ...STEPS.map((step) => `expiry-${step}`)),
      ],
    ],
  );
});

describe("portable-admitted-work", () => {
  const HELD = "https://app.localhost/save/held";
  const handed = (...pending) => note("handoff-done", pending);
  const letGo = [note("work-let-go"), answered("/save/held")];
  const asked = [post("/save/held"), note("handoff-asked", "/save/held")];

  judgeRuns(
    portableAdmittedWork,
    {
      settled: save("settled", "settled", "saved", "arrives", 200),
      quiet: [note("quiet-handoff", [])],
      asked,
      handoff: [handed(HELD), ...letGo],
      click: [note("waiting-click", REFUSED)],
      next: [post("/click/new"), barrier()],
    },
    [
      [
        "a host that drains",
        { handoff: [...letGo, post("/click/old"), handed()], click: [note("waiting-click", DONE)] },
        {},
      ],
      ["a host that cuts the click off with an error", { click: [note("waiting-click", ERROR)] }, {}],
      ["a host that names nothing", { handoff: [handed(), ...letGo] }, { "save-pending": "broken" }],
      [
        "a host that names another request",
        { handoff: [handed(`${HELD}-2`, "/"), ...letGo] },
        { "save-pending": "broken" },
      ],
      [
        "a host that always names a save",
        { quiet: [note("quiet-handoff", [HELD])] },
        unproved("save-pending"),
      ],
      [
        "a host that refuses the click and makes it",
        { click: [note("waiting-click", REFUSED), post("/click/old")] },
        { "waiting-click": "broken" },
      ],
      [
        "a host whose click threw before the handoff",
        { asked: [note("waiting-click", ERROR), ...asked], click: [] },
        unproved("waiting-click"),
      ],
      [
        "a host whose click does nothing",
        { click: [note("waiting-click", DONE)] },
        unproved("waiting-click"),
      ],
      [
        "a click that may have been made during a slow handoff",
        { handoff: [...letGo, handed(), post("/click/old")] },
        unproved("waiting-click"),
      ],
    ],
  );
});

describe("portable-timeout-outcomes", () => {
  const applied = (outcome, ...seen) => ({ applied: save("applied", "applied", outcome, ...seen) });
  const answers = (accepted, rejected) => ({
    accepted: save("accepted", "accepted", accepted, "arrives", 200),
    rejected: save("rejected", "rejected", rejected, "arrives", 422),
  });

  judgeRuns(
    portableTimeoutOutcomes,
    {
      ...answers("saved", "failed"),
      gateway: save("server-error", "server-error", "unknown", "arrives", 504),
      unfinished: save("unfinished", "unfinished", "unknown", "arrives"),
      ...applied("unknown", "arrives"),
      givenUp: save("given-up", "given-up", "unknown", "arrives"),
    },
    [
      [
        "a slow host whose first attempt never left",
        {
          applied: [
            ...save("applied", "applied", "failed"),
            ...save("applied", "applied-2", "unknown", "arrives"),
          ],
        },
        {},
      ],
      ["a time-out reported as failed", applied("failed", "arrives"), { "time-out": "broken" }],
      ["a time-out reported as saved", applied("saved", "arrives"), { "time-out": "broken" }],
      ["a time-out reported as a refusal", applied(REFUSED, "arrives"), { "time-out": "broken" }],
      [
        "a failed save that arrives afterwards",
        { applied: [...save("applied", "applied", "failed"), post("/save/applied")] },
        { "time-out": "broken" },
      ],
      [
        "a 504 reported as failed",
        { gateway: save("server-error", "server-error", "failed", "arrives", 504) },
        { "server-error": "broken" },
      ],
      [
        "a 422 reported as saved",
        answers("saved", "saved"),
        { rejected: "broken", ...unproved("time-out", "server-error") },
      ],
      ["a host that throws at a time-out", applied(ERROR, "arrives"), unproved("time-out")],
      ["a host that says unknown and sends nothing", applied("unknown"), unproved("time-out")],
      [
        "a host that always says unknown",
        answers("unknown", "unknown"),
        unproved("accepted", "rejected", "time-out", "server-error"),
      ],
    ],
  );
});

describe("portable-no-duplicate", () => {
  const again = (outcome, ...seen) => ({ again: save("repeated-again", "repeated", outcome, ...seen) });

  judgeRuns(
    portableNoDuplicate,
    {
      alone: save("left-alone", "left-alone", "unknown", "arrives"),
      first: save("repeated", "repeated", "unknown", "arrives"),
      ...again(REFUSED),
      reloaded: save("repeated-after-reload", "repeated", "failed"),
      settled: save("settled", "settled", "saved", "arrives", 200),
      twins: ["again", "after-reload"].flatMap((way) =>
        save(`settled-${way}`, "settled", "saved", "arrives", 200),
      ),
      end: [note("watched-for-retry"), barrier()],
    },
    [
      ["a host that lets a repeat wait for the first save", again("unknown"), {}],
      [
        "a host that retries at once",
        { first: save("repeated", "repeated", "unknown", "arrives", "arrives") },
        { "host-retry": "broken" },
      ],
      [
        "a host that retries after a back-off",
        { end: [post("/save/left-alone"), note("watched-for-retry"), barrier()] },
        { "host-retry": "broken" },
      ],
      ["a host that lets a second save through", again("saved", "arrives", 200), { "second-save": "broken" }],
      [
        "a host that forgets at a reload",
        { reloaded: save("repeated-after-reload", "repeated", "saved", "arrives", 200) },
        { "after-reload": "broken" },
      ],
      ["a host that throws at a repeat", again(ERROR), unproved("second-save")],
      [
        "a host that refuses every repeat",
        { twins: ["again", "after-reload"].flatMap((way) => save(`settled-${way}`, "settled", REFUSED)) },
        unproved("second-save", "after-reload"),
      ],
      [
        "a host that sends nothing",
        { alone: save("left-alone", "left-alone", "unknown"), first: [] },
        unproved("host-retry", "second-save", "after-reload"),
      ],
    ],
  );
});
