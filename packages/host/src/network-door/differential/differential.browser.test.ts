import { expect, test } from "vitest";
import { useHost } from "../../host.harness.ts";
import { siteKeys } from "../door.harness.ts";
import { compareAnswers } from "./compare.harness.ts";

const SEED = Number(process.env.LANEPROOF_SEED ?? 20_270_101);
const world = useHost({ ca: [siteKeys.cert], spares: 0 });

test(`a page observes in a lane what it does in a bare Chromium, but for the listed differences (seed ${SEED})`, async () => {
  const tally = await compareAnswers(world, SEED, 200);
  expect(Object.keys(tally).filter((kind) => tally[kind] === 0)).toEqual([]);
});
