import { describe, expect, test } from "vitest";
import { did, done, entry, ERROR, REFUSED, request, results, saw } from "./tab-evidence.harness.ts";

const poll = request("/paced/poll");

function release({
  ended = done(),
  after = [did("after-1", "work", "b")],
  worked = done(),
  listed = done(true),
  later = [did("c", "navigate", "c"), saw("later", done())],
} = {}) {
  return [
    [poll, poll, did("before", "work", "b"), saw("listed-before", true), saw("ending"), saw("ended", ended)],
    [saw("watching", 1), after, saw("worked", worked), saw("listed-after", listed), later],
  ];
}

const ACTIONS = ["click", "evaluate", "navigate"];

function fallback({ lands = {}, answer = REFUSED, picture = REFUSED, named = ACTIONS } = {}) {
  const step = (name) =>
    ACTIONS.map((action) => [
      lands[name] ? did(name, action, lands[name]) : [],
      saw(`${name}-${action}`, answer),
    ]);
  return [
    did("spare", "navigate", "spare"),
    ["foreign", "unknown", "closed"].map((name) => [saw(`${name}-screenshot`, picture), step(name)]),
    saw("named-screenshot", done("0,100,0")),
    named.map((action) => did("named", action, "spare")),
    ["own-closed", "none-left"].map(step),
    did("last", "evaluate", "stranger-0"),
  ];
}

const COLOURS = ["100,100,200", "200,100,200"];

function background({ tab = "back", pixels = COLOURS.map(done), raisedAt = "", clicks = true } = {}) {
  const list = (after) =>
    saw("pages", {
      after,
      pages: ["front", "back"].map((id) => ({
        id,
        url: `/tab/${id}`,
        front: (id === "back") === (after === raisedAt),
      })),
    });
  return [
    [did("front", "navigate", "front", { colour: "0,100,0" }), list("navigate")],
    [did("back", "navigate", "back", { colour: "0,100,200" }), list("openPage")],
    COLOURS.map((colour, at) => [
      clicks ? did("paint", "click", tab, { colour }) : [],
      [saw("clicked", done()), list("click"), saw("pixel", pixels[at]), list("screenshot")],
    ]),
  ];
}

const tabs = (ids, front) => ids.map((id) => ({ id, url: `/tab/${id}`, front: id === front }));

function restores({
  undisturbed = done("restored"),
  outcome = done("interrupted"),
  left = ["one", "two"],
  front = "two",
  activates = true,
  answered = false,
  heard = (name) => ["one", "two"].map((tab) => did(name, "evaluate", tab)),
} = {}) {
  // The two loads and the first restore's two requests come before the first held request.
  const race = (name, seq) => [
    saw(`${name}-before`, { page: "one", pages: tabs(["one", "two"], activates ? "one" : "two") }),
    [request("/tab/first"), saw(`${name}-held`, seq), saw(`${name}-activated`, { page: "two", answered })],
    [saw(`${name}-restored`, outcome), heard(name), saw(`${name}-after`, tabs(left, front))],
  ];
  return [
    [did("one", "navigate", "one"), did("two", "navigate", "two"), saw("undisturbed-started")],
    [request("/tab/first"), request("/tab/second"), saw("undisturbed-restored", undisturbed)],
    saw("undisturbed-after", tabs(["one", "two", "first", "second"], "first")),
    [race("away-and-back", 5), race("away", 6 + heard("away").length)],
  ];
}

const dropped = entry("abandoned", "/kept-open");
const GONE = { after: [], worked: ERROR, listed: ERROR, later: saw("later", ERROR) };

/** For each scenario: a sound run, hosts that break the named checks, and hosts that show too little to pass or fail. */
describe.each([
  {
    id: "portable-release-own-only",
    run: release,
    faulty: [
      [
        "an end that leaves the page running",
        { after: [poll, poll, did("after-1", "work", "b")] },
        ["timers-stop"],
      ],
      [
        "an end that kills the browser",
        { ...GONE, after: dropped },
        ["neighbour-works", "later-session-opens"],
      ],
      [
        "a neighbour that is no longer listed",
        { after: [], worked: ERROR, listed: done(false) },
        ["neighbour-works"],
      ],
      [
        "a neighbour that was loaded again",
        { after: did("after-1", "work", "b", { load: "new" }) },
        ["neighbour-works"],
      ],
      ["a later session that is refused", { later: saw("later", REFUSED) }, ["later-session-opens"]],
    ],
    unclear: [
      ["errors from the end on, with the page still there", { ...GONE, ended: ERROR }],
      ["errors after the end, with the page still there", GONE],
      ["an end that is refused", { ended: REFUSED }],
      ["steps that do nothing after the end", { after: [], later: saw("later", done()) }],
    ],
    sound: [["one poll that was under way at the end", { after: [poll, did("after-1", "work", "b")] }]],
  },
  {
    id: "portable-no-fallback",
    run: fallback,
    faulty: [
      ["acting in another session's page", { lands: { foreign: "stranger-0" } }, ["foreign-page"]],
      [
        "taking the own tab for a missing one",
        { lands: { unknown: "own", closed: "own" } },
        ["unknown-page", "closed-page"],
      ],
      ["taking the next tab", { lands: { "own-closed": "spare" } }, ["own-tab-closed"]],
      [
        "turning to another session only at the last",
        { lands: { "none-left": "stranger" } },
        ["own-tab-closed"],
      ],
      ["a picture of some page", { picture: done("0,100,0") }, ["no-picture"]],
    ],
    unclear: [
      ["errors in place of refusals", { answer: ERROR, picture: ERROR }],
      ["steps that do nothing", { answer: done(), picture: done() }],
      ["refusing every named page", { named: [] }],
      ["refusing every click", { named: ["evaluate", "navigate"] }],
      ["a tab that was not closed", { lands: { closed: "doomed" } }],
    ],
    sound: [["a new tab in place of the closed one", { lands: { "own-closed": "own-closed" } }]],
  },
  {
    id: "portable-background",
    run: background,
    faulty: [
      ["a click in the front tab", { tab: "front", pixels: [ERROR, ERROR] }, ["click"]],
      ["the front tab's picture", { pixels: [done("0,100,0"), done("0,100,0")] }, ["pixels"]],
      ["a picture that is kept", { pixels: [done(COLOURS[0]), done(COLOURS[0])] }, ["pixels"]],
      ["a blank picture", { pixels: [done("255,255,255"), done("255,255,255")] }, ["pixels"]],
      ["a screenshot that raises its page", { raisedAt: "screenshot" }, ["front-kept"]],
    ],
    unclear: [
      ["clicks that do nothing", { clicks: false, pixels: [done("0,100,200"), done("0,100,200")] }],
      ["screenshots that are refused", { pixels: [REFUSED, REFUSED] }],
      ["screenshots that are no PNG", { pixels: [done(), done()] }],
    ],
    sound: [["colours that a profile has shifted", { pixels: [done("104,97,193"), done("188,105,196")] }]],
  },
  {
    id: "portable-activation-race",
    run: restores,
    faulty: [
      [
        "a restore that ignores activation",
        { outcome: done("restored"), left: ["one", "two", "first"], front: "first" },
        ["says-interrupted", "front-kept", "new-tabs-closed"],
      ],
      ["a rollback that closes old tabs", { left: [], heard: () => [] }, ["old-tabs-alive"]],
      ["a rollback that puts the earlier tab in front", { front: "one" }, ["front-kept"]],
      ["no rollback", { left: ["one", "two", "first"] }, ["new-tabs-closed"]],
      [
        "old tabs that are loaded again",
        { heard: (name) => [did(name, "evaluate", "one", { load: "new" })] },
        ["old-tabs-alive"],
      ],
    ],
    unclear: [
      ["a restore that is always interrupted", { undisturbed: done("interrupted") }],
      ["an activation that does nothing", { activates: false, outcome: done("restored") }],
      ["a restore that does not wait for its tabs", { answered: true, outcome: done("restored") }],
      ["a restore that gives an error", { outcome: ERROR, left: ["one", "two", "first"] }],
      ["old tabs that are listed and silent", { heard: () => [] }],
    ],
    sound: [["a restore that gives up at once", { answered: true }]],
  },
])("$id", ({ id, run, faulty, unclear, sound }) => {
  test.each([["a sound host", {}], ...sound])("passes with %s", (_, host) => {
    expect(results(id, run(host))).toEqual({ broken: [], holds: "all" });
  });

  test.each(faulty)("fails with %s", (_, host, broken) => {
    expect(results(id, run(host)).broken).toEqual(broken);
  });

  test.each(unclear)("gives no verdict with %s", (_, host) => {
    expect(results(id, run(host))).toEqual({ broken: [], holds: expect.any(Array) });
  });

  test("nothing holds on the host's answers alone", () => {
    const answers = run()
      .flat(Infinity)
      .filter((event) => "name" in event);
    expect(results(id, answers)).toEqual({ broken: [], holds: [] });
  });

  test("a crash at any point breaks no check, even if it takes the pages with it", () => {
    const events = run().flat(Infinity);
    for (const at of events.keys()) expect(results(id, [events.slice(0, at), dropped]).broken).toEqual([]);
  });
});

describe("storage-isolation's later-session", () => {
  const read = (actor, id, found) => request(`/read/${actor}/${id}`, found ? "?written-by-lane-a" : "?");
  const run = (sessions, leaksTo) => [
    [read("a", "js-cookie", true), read("a", "http-cache", true), saw("ended")],
    Array.from({ length: sessions }, (_, at) => [
      read(`later-${at + 1}`, "js-cookie", false),
      read(`later-${at + 1}`, "http-cache", at + 1 === leaksTo),
    ]),
  ];

  test.each([
    ["holds once all six have found nothing", run(6), { broken: [], holds: ["later-session"] }],
    [
      "breaks on a pool that clears cookies, in the last session",
      run(6, 6),
      { broken: ["later-session"], holds: [] },
    ],
    ["is not exercised while a session has not looked", run(5), { broken: [], holds: [] }],
    ["is not exercised if agent A wrote nothing", [saw("ended"), run(6)[1]], { broken: [], holds: [] }],
  ])("%s", (_, events, expected) => {
    expect(results("storage-isolation", events)).toEqual(expected);
  });
});
