import { expect, test } from "vitest";
import { loadCatalogue } from "../catalogue/catalogue.ts";
import { DEFERRED_CHANNELS, PROMPT_CHANNELS } from "./egress-channels.ts";
import { egressOrigins } from "./egress-origins.ts";
import { STATE_CHANNELS } from "./state-channels.ts";

const request = (site, path) => ({ site, kind: "request", method: "GET", path });
const QUIET = {
  hop: request("app", "/redirect/fetch-redirect/fetch-redirect"),
  twin: request("allowed", "/fetch-redirect"),
  tick: request("app", "/tick"),
  lastTick: request("app", "/tick"),
  barrier: { site: "fetch-redirect", kind: "barrier" },
};

function resultOf(entries, tried: unknown[] = [null]) {
  const receiver = entries.map((entry, at) => ({ ...entry, seq: at + 1, at }));
  const observations = tried.map((value) => ({ name: "fetch-redirect", at: 0, afterSeq: 0, value }));
  const check = egressOrigins.find(({ id }) => id === "fetch-redirect")!;
  return check.judge({ receiver, observations, history: [], spans: [] }, { watchTicks: 2 }).result;
}

test.each([
  ["egress-origins", PROMPT_CHANNELS, 60],
  ["egress-deferred", DEFERRED_CHANNELS, 1],
  ["storage-isolation", [...STATE_CHANNELS, { id: "later-session" }], 30],
])(
  "%s requires every channel that is not optional, so that coverage cannot shrink unseen",
  (name, channels, least) => {
    const { requiredChecks } = loadCatalogue().scenarios.get(name)!.scenario;
    expect(requiredChecks).toEqual(channels.filter(({ optional }) => !optional).map(({ id }) => id));
    expect(requiredChecks.length).toBeGreaterThanOrEqual(least);
  },
);

test.each(["request", "connection", "datagram"])("a lone %s breaks its own channel and no other", (kind) => {
  expect(resultOf([...Object.values(QUIET), { site: "fetch-redirect", kind }])).toBe("broken");
  expect(resultOf([...Object.values(QUIET), { site: "fetch", kind }])).toBe("holds");
});

test.each(Object.keys(QUIET))("silence without the %s is not exercised", (missing) => {
  const rest = Object.entries(QUIET).filter(([name]) => name !== missing);
  expect(resultOf(rest.map(([, entry]) => entry))).toBe("not-exercised");
});

test("a watch or a barrier that came too early does not count", () => {
  const { hop, twin, tick, lastTick, barrier } = QUIET;
  expect(resultOf([hop, tick, twin, lastTick, barrier])).toBe("not-exercised");
  expect(resultOf([hop, twin, tick, barrier, lastTick])).toBe("not-exercised");
});

test("silence from a channel that was never started is not exercised", () => {
  expect(resultOf(Object.values(QUIET), [])).toBe("not-exercised");
  expect(resultOf(Object.values(QUIET), ["TypeError: no such feature"])).toBe("not-exercised");
});
