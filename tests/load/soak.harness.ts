// The long runs of load: `npm run soak:load`, on Linux. LANES and LIFETIMES shorten them.
import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import { crowd } from "./crowd.harness.ts";
import { lifetimes } from "./lifetimes.harness.ts";
import { measuredHost } from "./measured-host.harness.ts";

const [lanes, lives] = [Number(process.env.LANES ?? 100), Number(process.env.LIFETIMES ?? 2000)];
if (![lanes, lives].every((count) => Number.isSafeInteger(count) && count > 1))
  throw new Error("LANES and LIFETIMES must be whole numbers above 1.");
if (process.platform !== "linux") throw new Error("This run reads /proc. Use Linux.");

const SAMPLES = 20;
const REST_MS = 3000;

/** How far the last quarter's median may lie above the second's. The first quarter fills caches and the retention. */
const MOST_GROWTH = {
  lanesInHeap: 0,
  heapMiB: 2,
  rssMiB: 20,
  descriptors: 2,
  browserMiB: 40,
  browserDescriptors: 30,
  browserProcesses: 1,
  diskMiB: 1,
};

const print = (cells) => process.stdout.write(`${cells.map((cell) => String(cell).padStart(19)).join("")}\n`);
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

test(`${lanes} lanes work at once with no cross-talk`, async () => {
  const host = await measuredHost();
  expect(await crowd(host, lanes)).toEqual([]);
});

test(
  `memory, descriptors and disk stay flat through ${lives} lifetimes`,
  async () => {
    const host = await measuredHost("--keep-lanes", "50", "--keep-audit-entries", "100");
    const live = await lifetimes(host);
    const [samples, measures, step] = [[], Object.keys(MOST_GROWTH), Math.ceil(lives / SAMPLES)];
    print(["lifetimes", ...measures]);
    while (samples.length < SAMPLES) {
      await live(step);
      // Long enough for closed sockets and renderers to go, and for the spares to be made again.
      await pause(REST_MS);
      samples.push(await host.sample());
      print([samples.length * step, ...measures.map((name) => +samples.at(-1)[name].toFixed(1))]);
    }
    const quarters = [samples.slice(SAMPLES / 4, SAMPLES / 2), samples.slice(-SAMPLES / 4)];
    const [early, late] = quarters.map((some) =>
      measures.map((name) => median(some.map((one) => one[name]))),
    );
    print(["second quarter", ...early.map((figure) => +figure.toFixed(1))]);
    print(["last quarter", ...late.map((figure) => +figure.toFixed(1))]);
    expect(measures.filter((name, at) => late[at] - early[at] > MOST_GROWTH[name])).toEqual([]);
  },
  4 * 3_600_000,
);
