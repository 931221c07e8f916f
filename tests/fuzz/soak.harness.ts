// The long runs of fuzzing: `npm run soak:fuzz`. SEED and ROUNDS choose them, and METHODS narrows the commands.
import { randomInt } from "node:crypto";
import { expect, test } from "vitest";
import { fuzzParser } from "../../packages/core/src/request/fuzz.harness.ts";
import { measuredHost } from "../load/measured-host.harness.ts";
import { sweptCommands } from "./commands.harness.ts";
import { fuzzRounds } from "./rounds.harness.ts";

const [seed, rounds] = [Number(process.env.SEED ?? randomInt(2 ** 30)), Number(process.env.ROUNDS ?? 100)];
if (![seed, rounds].every(Number.isSafeInteger) || rounds < 1)
  throw new Error("SEED and ROUNDS must be whole numbers, and ROUNDS at least 1.");
const only = new RegExp(process.env.METHODS ?? ".");

const print = (line) => process.stdout.write(`${line}\n`);
print(
  `Seed ${seed}. Replay all with SEED=${seed} ROUNDS=${rounds} npm run soak:fuzz, or one round with its SEED and ROUNDS=1.`,
);

test("no odd request breaks the parser", () => {
  for (let round = 0, most = 0; round < rounds; round++) {
    const { ms, request } = fuzzParser({ seed: seed + round, runs: 20, most: 2 ** 20 });
    expect(request).toBeDefined();
    if (ms > most)
      print(`SEED=${seed + round}: the slowest request so far took ${Math.round((most = ms))} ms.`);
  }
});

test("every odd command and request is answered, and a neighbour goes on working", async () => {
  const { round, tally } = await fuzzRounds(await measuredHost("--spares", "0"));
  const problems = [];
  for (let at = 0; at < rounds; at++) {
    const found = await round(seed + at, { commands: 100, requests: 3, only });
    found.forEach(print);
    problems.push(...found);
  }
  print(JSON.stringify(tally));
  expect(problems).toEqual([]);
});

test("no odd value of any one number stops a neighbour", async () => {
  const { sendAll, tally } = await fuzzRounds(await measuredHost("--spares", "0"));
  const problems = [];
  for (const commands of sweptCommands(only)) {
    const found = await sendAll(commands);
    found.forEach(print);
    problems.push(...found);
  }
  print(JSON.stringify(tally));
  expect(problems).toEqual([]);
});
