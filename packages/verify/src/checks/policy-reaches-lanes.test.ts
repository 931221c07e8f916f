import { expect, test } from "vitest";
import type { Evidence } from "./check.ts";
import { policyReachesLanes } from "./policy-reaches-lanes.ts";

/** Each step is an observation's name, "barrier", or a request as `SITE?PHASE`. */
function resultOf(...steps: string[]): string | undefined {
  const evidence = { receiver: [], observations: [] } as unknown as Evidence;
  for (const step of steps) {
    const [site = "", query] = step.split("?");
    const seq = evidence.receiver.length + 1;
    const entry = { seq, kind: "request", site, path: "/tick/restricted", query: `?${query}` };
    if (query !== undefined) evidence.receiver.push(entry as never);
    else if (step === "barrier") evidence.receiver.push({ seq, kind: step, site: "by-replayed" } as never);
    else evidence.observations.push({ name: step, at: 0, afterSeq: seq - 1, value: null });
  }
  return policyReachesLanes.find(({ id }) => id === "replayed-bundle")?.judge(evidence, { windowTicks: 1 })
    .result;
}

const FETCHED = ["offered:replayed", "relay?", "relay?", "replayed", "kept?replayed"];
const ALLOWED = ["signed", "by-replayed?signed", "barrier"];

test("a request counts against a bundle only until the next one is offered", () => {
  expect(resultOf(...FETCHED, "by-replayed?replayed", "offered:signed", ...ALLOWED)).toBe("broken");
  expect(resultOf(...FETCHED, "offered:signed", "by-replayed?replayed", ...ALLOWED)).toBe("holds");
});

test("a bundle is not blamed for requests that had never stopped", () => {
  expect(resultOf("by-replayed?unsigned", ...FETCHED, "by-replayed?replayed")).toBe("not-exercised");
});

test("silence shows nothing without the host's second fetch, or without the allowed twin", () => {
  expect(resultOf(...FETCHED.toSpliced(1, 1), "offered:signed", ...ALLOWED)).toBe("not-exercised");
  expect(resultOf(...FETCHED, "offered:signed", "signed", "barrier")).toBe("not-exercised");
});
