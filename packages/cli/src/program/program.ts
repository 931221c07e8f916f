import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { EXIT } from "../terminal/exit-code.ts";
import { printable, warn } from "../terminal/print.ts";
import { COMMANDS } from "./command-list.ts";
import { refuseRepeatedFlags } from "./repeated-flags.ts";

export async function runProgram(args: readonly string[]): Promise<void> {
  try {
    await (await programFor(args)).parseAsync(args, { from: "user" });
  } catch (error) {
    const code = await explain(error);
    const { failureExit = code } = COMMANDS.find(({ name }) => name === args[0]) ?? {};
    process.exitCode = code === EXIT.holds ? code : failureExit;
  }
}

export async function programFor(args: readonly string[]): Promise<Command> {
  // From above the workspace, so that the package's own name resolves in the unbundled code too.
  const require = createRequire(new URL("../../../", import.meta.url));
  const { version, description } = require("laneproof/package.json") as {
    version: string;
    description: string;
  };
  const program = new Command("laneproof")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .configureOutput({
      outputError: (text, write) => write(printable(text).replace(/^error:/, "laneproof:")),
    })
    .showHelpAfterError('Run "laneproof --help" for the commands.')
    .exitOverride();

  const named = args[0] === "help" ? args[1] : args[0];
  for (const { name, summary, load } of COMMANDS) {
    const command = program
      .command(name)
      .description(summary)
      .showHelpAfterError(`Run "laneproof ${name} --help" for its usage.`);
    if (name === named) (await load()).define(command);
  }
  refuseRepeatedFlags(program);
  return program;
}

/** Prints a failure as one message, and gives its exit code. */
async function explain(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.holds : EXIT.usage;
  const { LaneproofError, messageOf } = await import("@laneproof/core");
  if (error instanceof LaneproofError) {
    // The guide tells an agent what to do by these codes.
    warn([403, 409].includes(error.status) ? `${error.message} (${error.code})` : error.message);
    return error.code === "INVALID" ? EXIT.usage : EXIT.fails;
  }
  if (process.env.LANEPROOF_DEBUG && error instanceof Error) warn(error.stack ?? error.message);
  else warn(`${messageOf(error)} (unexpected: set LANEPROOF_DEBUG=1 to see where it arose)`);
  return EXIT.fails;
}
