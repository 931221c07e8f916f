import { expect, test } from "vitest";
import { composeLaneRecord, composeRecordSoFar, refusalKind, storyOf } from "../schemas/lane-record.ts";
import { parseTimelineQuery } from "./query.ts";
import { timelineOf } from "./timeline.ts";

const START = Date.UTC(2030, 0, 1);
const at = (second, epoch = 1) => ({ at: new Date(START + second * 1000).toISOString(), epoch });
const facts = { lane: { id: "lane-1", name: "shop", openedAt: at(0).at }, declaration: {}, isolation: {} };
const REFUSAL = { door: "network", code: "ORIGIN_DENIED", subject: "https://ads.example", message: "No." };
const GRANT = { id: "grant-1", holder: "ada", origin: "https://ads.example", allows: "Visit it." };
const effect = (id, second, more) => ({
  id,
  epoch: 1,
  method: "POST",
  url: "https://shop.example/pay",
  createdAt: START + second * 1000,
  ...more,
});
const story = {
  facts,
  history: [
    { ...at(0), kind: "acquired", holder: "ada" },
    { ...at(2), kind: "refused", ...REFUSAL },
    { ...at(3), kind: "grant", grant: { ...GRANT, state: "waiting", reason: "Prices." } },
    { ...at(6), kind: "downloaded", file: "bill.pdf", bytes: 12_345 },
    { ...at(7, 2), kind: "vacated" },
    { ...at(7, 2), kind: "acquired", holder: "person", person: true },
    { ...at(9, 3), kind: "acquired", holder: "ada" },
    { ...at(10, 3), kind: "stopped", by: "operator" },
    { ...at(10, 3), kind: "released" },
  ],
  repeats: new Map([[refusalKind(REFUSAL), 1200]]),
  browsing: [
    { ...at(1), kind: "page", url: "https://shop.example/B%C3%BCcher" },
    { ...at(4), kind: "confirm", url: "https://shop.example/" },
    { ...at(8, 2), kind: "page", times: 3 },
  ],
};
const decisions = [{ decision: "approve", by: "carol" }];
const effects = [
  effect("e1", 5, { state: "answered", status: 200, name: "Buy paper", cause: 'clicked "Buy"', decisions }),
  effect("e2", 5, { state: "denied", reason: "Read-only." }),
];
const ended = { at: at(11).at, reason: "failed", cleanup: "complete" };
const page = (query = {}, sources = { story, effects }) => timelineOf(sources, parseTimelineQuery(query));
const lines = ({ entries }) =>
  entries.map(({ text, subject = [], details }) => [text, subject, details].flat().join(" | "));

test("a record tells its whole lane in one list, newest first", () => {
  const record = composeLaneRecord(story, ended, effects);
  expect(record.ended).toMatchObject({ reason: "cancelled", stoppedBy: "operator" });
  expect(lines(page({}, { story: storyOf(record), effects, ended: record.ended }))).toEqual([
    "The lane ended | Stopped by a person.",
    "A person stopped the lane | They were signed in as operator.",
    "The person handed the lane back to ada | Epoch 3.",
    "The person visited 3 pages | Addresses are not kept during a takeover.",
    "A person took over from ada | Epoch 2.",
    "Downloaded | bill.pdf | 12,345 bytes.",
    "Pay: denied, and not sent | POST https://shop.example/pay | laneproof answered: “Read-only.”",
    'Buy paper: sent, and answered (200) | POST https://shop.example/pay | Cause: clicked "Buy". | Approved by carol.',
    "A page asked for a confirmation | https://shop.example/",
    'ada asked for permission | https://ads.example | Visit it. | The agent\'s reason: "Prices."',
    "Refused a request (ORIGIN_DENIED) | https://ads.example | laneproof answered: “No.” | 1,200 times in this lane.",
    "Visited | https://shop.example/B%C3%BCcher",
    "The lane opened for ada | Epoch 1.",
  ]);
});

test("an agent that calls itself a person is not told as one", () => {
  const history = [story.history[0], { ...at(1, 2), kind: "acquired", holder: "person" }];
  expect(page({}, { story: { facts, history }, effects: [] }).entries[0].text).toBe(
    "The lane was handed from ada to person",
  );
});

test.each([
  [{ q: " BÜCHER\t" }, ["pages"]],
  [{ q: "carol pay" }, ["effects"]],
  [{ q: "e2" }, ["effects"]],
  [{ q: ".*" }, []],
  [{ kind: "refusals" }, ["effects", "refusals"]],
  [{ kind: "download,dialogs" }, ["downloads", "dialogs"]],
  [{ kind: "grants", q: "bill" }, []],
])("%j finds %j", (query, kinds) => {
  expect(page(query).entries.map(({ kind }) => kind)).toEqual(kinds);
});

test.each([{ kind: "all" }, { limit: "0" }, { limit: "1001" }, { before: "x" }, { q: "a".repeat(2001) }])(
  "a bad query is refused (%#)",
  (query) => expect(() => page(query)).toThrow(expect.objectContaining({ code: "INVALID" })),
);

test("pages neither skip nor repeat an entry, while the lane goes on and its clock is set back", () => {
  const history = [...story.history];
  const sources = { story: { ...story, history }, effects };
  const all = page({}, sources).entries;
  const read = [];
  for (let next = "9".repeat(15); next !== undefined;) {
    const one = page({ limit: "4", before: next }, sources);
    read.push(...one.entries);
    history.push({ ...at(-60, 3), kind: "cleared" });
    next = one.next;
  }
  expect(read).toEqual(all);
  expect(page({}, sources).entries[0].text).toContain("lifted");
});

test("what a limit or a crash has dropped is said", () => {
  expect(page().gaps).toEqual([]);
  const cut = { ...story, leftOut: { browsing: 1500, deniedEffects: 1 } };
  const record = composeLaneRecord(cut, { ...ended, cleanup: "not-observed" }, []);
  expect(page({}, { story: storyOf(record), effects, ended: record.ended }).gaps).toEqual([
    expect.stringContaining("1,500 lines"),
    expect.stringContaining("1 change."),
    expect.stringContaining("The host died"),
  ]);
});

test("an open lane's record so far cannot pass for a record", () => {
  const soFar = composeRecordSoFar(story, at(12).at, effects);
  expect(soFar).toMatchObject({ format: "laneproof/lane-record-so-far/v1", grants: [{ state: "waiting" }] });
  expect(soFar).not.toHaveProperty("ended");
});
