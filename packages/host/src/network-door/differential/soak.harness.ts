// The long differential test: `npm run soak:answers`. Set SEED to repeat a run, and ANSWERS to shorten it.
import { randomInt } from "node:crypto";
import { expect, test } from "vitest";
import { useHost } from "../../host.harness.ts";
import { siteKeys } from "../door.harness.ts";
import { compareAnswers } from "./compare.harness.ts";

const [seed, answers] = [
  Number(process.env.SEED ?? randomInt(2 ** 31)),
  Number(process.env.ANSWERS ?? 10_000),
];
const world = useHost({ ca: [siteKeys.cert], spares: 0 });

test(`${answers} answers show no unlisted difference (SEED=${seed})`, async () => {
  const tally = await compareAnswers(world, seed, answers);
  process.stdout.write(`SEED=${seed} ${JSON.stringify(tally)}\n`);
  expect(tally.answers).toBeGreaterThanOrEqual(answers);
});
