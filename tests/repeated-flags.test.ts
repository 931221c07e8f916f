import type { Command, Option } from "commander";
import { expect, test } from "vitest";
import { COMMANDS } from "../packages/cli/dist/program/command-list.js";
import { programFor } from "../packages/cli/dist/program/program.js";

const VALUES = {
  "--url": ["https://a.example", "https://b.example"],
  "--commit": ["a".repeat(40), "b".repeat(40)],
  "--head": ["a".repeat(64), "b".repeat(64)],
  "--shard": ["1/2", "2/2"],
  "--jobs": ["1", "2"],
  "--repeat": ["1", "2"],
  "--spares": ["1", "2"],
  "--limit": ["1", "2"],
  "--since": ["2030-01-01", "2030-01-02"],
  "--until": ["2030-01-01", "2030-01-02"],
  "--timeout": ["1", "2"],
};

const withSubcommands = (command: Command): Command[] => [
  command,
  ...command.commands.flatMap(withSubcommands),
];
const pathOf = (command: Command): string[] =>
  command.parent ? [...pathOf(command.parent), command.name()] : [];

/** What the arguments parse to, or the usage error. No action runs. */
async function parse(args: string[]) {
  const program = await programFor(args);
  let parsed;
  for (const command of withSubcommands(program)) {
    command.configureOutput({ writeErr: () => undefined });
    for (const one of command.options) one.mandatory = false;
    for (const one of command.registeredArguments) one.required = false;
    if (command.parent) command.action(() => void (parsed = command.optsWithGlobals()));
  }
  return program.parseAsync(args, { from: "user" }).then(
    () => parsed,
    (error) => error.message,
  );
}

const valuesOf = ({ long, argChoices }: Option): string[] =>
  argChoices?.slice(0, 2) ?? VALUES[long!] ?? ["1001", "1002"];

test.each(COMMANDS.map(({ name }) => name))(
  "each flag of %s that is given twice adds up, or is a usage error",
  async (name) => {
    const top = (await programFor([name])).commands.find((one) => one.name() === name)!;
    const flags = withSubcommands(top).flatMap((command) =>
      command.options.map((option) => ({ path: pathOf(command), option })),
    );
    expect(flags).not.toEqual([]);
    for (const { path, option } of flags) {
      const twice = valuesOf(option).flatMap((value) =>
        option.required ? [option.long!, value] : option.long!,
      );
      const parsed = await parse([...path, ...twice]);
      if (typeof parsed === "string") expect(parsed).toContain(`${option.long} was given twice`);
      else expect(parsed[option.attributeName()], twice.join(" ")).toEqual(valuesOf(option));
    }
  },
);

test.each([
  ["run --export-cookies --no-export-cookies", "contradict"],
  ["mcp --no-export-cookies --export-cookies", "contradict"],
  ["run --effects=none --effects allow", "--effects was given twice"],
  ["lanes --state a list --state b", "--state was given twice"],
])("%s is a usage error", async (line, message) => {
  expect(await parse(line.split(" "))).toContain(message);
});

test("the flags of run's command are not run's own", async () => {
  expect(await parse("run --config a -- tool --config b --config c".split(" "))).toMatchObject({
    config: "a",
  });
});
