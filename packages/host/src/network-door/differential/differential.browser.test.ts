import { expect, test } from "vitest";
import { useHost } from "../../host.harness.ts";
import { siteKeys } from "../door.harness.ts";
import type { Answer } from "./answers.harness.ts";
import { compareAnswers } from "./compare.harness.ts";

const SEED = Number(process.env.LANEPROOF_SEED ?? 20_270_101);
/** Node's HTTP/2 client drops this header with no event, and the script then runs. */
const POLICY_ENDING_IN_A_SPACE: Answer = {
  via: "h2",
  use: "frame",
  interim: [],
  stray: "",
  version: "HTTP/1.1",
  status: "200",
  gap: " ",
  reason: " OK",
  eol: "\r\n",
  headers: [
    {
      name: "Content-Security-Policy",
      value: "script-src 'none';",
      spelling: "usual",
      colon: ": ",
      after: " ",
      fold: "",
      indent: "",
    },
  ],
  size: 0,
  encoding: "",
  chunked: false,
  coding: "chunked",
  chunkLine: "N",
  chunksEnd: "0\r\n\r\n",
  length: "right",
  surplus: "",
  cut: "",
  split: 0,
};
const world = useHost({ ca: [siteKeys.cert], spares: 0 });

test(`a page observes in a lane what it does in a bare Chromium, but for the listed differences (seed ${SEED})`, async () => {
  const tally = await compareAnswers(world, SEED, 200, [POLICY_ENDING_IN_A_SPACE]);
  expect(Object.keys(tally).filter((kind) => tally[kind] === 0)).toEqual([]);
});
