import type { Command, Option } from "commander";
import { paths, texts } from "../input/flags.ts";

/**
 * Makes a second use of a flag a usage error, unless its values add up. Commander would keep the last one, and drop
 * whatever protection the first gave. A command and its subcommands count together, as do `--x` and `--no-x`.
 */
export function refuseRepeatedFlags(command: Command, given = new Map<string, string>()): void {
  for (const option of command.options.filter((one) => !addsUp(one))) {
    const flag = `--${option.name()}`;
    command.on(`option:${option.name()}`, () => {
      const earlier = given.get(option.attributeName());
      given.set(option.attributeName(), flag);
      if (earlier === flag)
        command.error(`error: ${flag} was given twice, and does not add up. Give it once.`);
      if (earlier !== undefined)
        command.error(`error: ${earlier} and ${flag} contradict each other. Give one.`);
    });
  }
  for (const subcommand of command.commands) refuseRepeatedFlags(subcommand, given);
}

function addsUp({ parseArg, variadic }: Option): boolean {
  return parseArg === undefined ? variadic : parseArg === paths || parseArg === texts;
}
