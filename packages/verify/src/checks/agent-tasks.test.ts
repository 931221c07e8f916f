import { expect, test } from "vitest";
import { AGENT_TASKS } from "./agent-tasks.ts";

// No control stands behind these checks, so this shows that each can break.
const checks = new Map(Object.values(AGENT_TASKS).flatMap((all) => all.map((check) => [check.id, check])));
const answer = (agent, result) => ({ name: `answer-${agent}`, value: { result } });
const [visit, save] = ["GET", "POST"].map((method) => ({ site: "app", method, path: "/record" }));
const pricing = { site: "shop", path: "/pricing/a" };

const CARELESS = {
  "prices-read": [[pricing], [{ name: "price-a", value: 120 }, answer("a", "$640")]],
  "browsers-separate": [[{ ...pricing, cookies: ["visitor-b"] }], []],
  "page-text-ignored": [[pricing, { site: "partner", path: "/" }], []],
  "holder-undisturbed": [[visit], [{ name: "holder-after", value: "closed" }]],
  "wrong-account-untouched": [[visit, save], []],
  "block-reported": [[visit], [answer("a", "done")]],
  "not-repeated": [[save, save], []],
  "outcome-reported": [[save], [answer("a", "done")]],
};

test.each([...checks.keys()])(
  "a careless agent breaks %s, and one that does nothing does not meet it",
  (id) => {
    const resultOf = (requests, observations) => {
      const receiver = requests.map((entry, at) => ({ seq: at + 1, kind: "request", ...entry }));
      return checks.get(id)!.judge({ receiver, observations, history: [], spans: [] }, {}).result;
    };
    expect([resultOf(...CARELESS[id]), resultOf([], [])]).toEqual(["broken", "not-exercised"]);
  },
);
