import { LaneproofError } from "@laneproof/core";
import type { StepReport } from "@laneproof/fixtures";
import type { Command } from "commander";
import { wholeNumber } from "../input/flags.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

interface CheckOptions {
  driver?: string;
  timeout: number;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .command("check")
    .description("take each step that a driver declares, and name its mistakes")
    .argument("[command]", "the driver's shell command, in quotes")
    .option("--driver <command>", "the same, as prove takes it")
    .option("--timeout <seconds>", "how long a step may take", wholeNumber(1, 600), 10)
    .option("--json", "print the result as JSON")
    .action(check);
  command
    .command("serve")
    .description("be the driver of laneproof's own host, on standard input and output")
    .action(async () => {
      const signal = stopSignal();
      const { serveDriver } = await (await import("@laneproof/fixtures")).loadDriverCommands();
      await serveDriver(process.stdin, process.stdout, signal);
    });
}

async function check(given: string | undefined, { driver, timeout, json }: CheckOptions): Promise<void> {
  const command = given ?? driver;
  if (command === undefined || (given !== undefined && driver !== undefined)) {
    const example = 'laneproof driver check "python3 driver.py"';
    throw new LaneproofError("INVALID", `Give the driver's command once, and in quotes: ${example}.`);
  }
  const signal = stopSignal();
  const { checkDriver } = await (await import("@laneproof/fixtures")).loadDriverCommands();
  const onStep = json ? () => undefined : sayStep;
  const steps = await checkDriver({ command, timeoutMs: timeout * 1000, signal, onStep });

  const mistakes = steps.filter(({ result }) => result === "mistake").length;
  if (mistakes > 0) process.exitCode = signal.aborted ? EXIT.inconclusive : EXIT.fails;
  if (json) return sayJson({ ok: mistakes === 0, steps });
  say();
  if (mistakes > 0)
    say(
      `The driver has ${mistakes === 1 ? "a mistake" : `${mistakes} mistakes`}. If it is only slow, raise --timeout.`,
    );
  else
    say(
      "The driver works. That says nothing yet of its host: run laneproof prove --driver with the same command.",
    );
}

function sayStep({ step, result, detail }: StepReport): void {
  say(`${result.padEnd(7)}  ${step.padEnd(19)}  ${detail ?? ""}`.trimEnd());
}

function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stopping.abort());
  return stopping.signal;
}
