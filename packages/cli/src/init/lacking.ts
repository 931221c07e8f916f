import { posix } from "node:path";
import type { Config } from "@laneproof/verify";
import { startSameFile } from "./find-drivers.ts";
import type { Subjects } from "./find-subjects.ts";

/** What the project has and its configuration does not, each as an instruction. */
export function lacking(config: Config, found: Subjects): string[] {
  const same = (a: string, b: string): boolean => posix.normalize(a) === posix.normalize(b);
  const add = (value: unknown, field: string): string => `Add ${JSON.stringify(value)} to "${field}".`;
  const more = (
    field: string,
    of: string,
    wanted: readonly string[] = [],
    has: readonly string[] = [],
  ): string[] =>
    wanted
      .filter((one) => !has.some((other) => same(one, other)))
      .map((one) => `Add ${JSON.stringify(one)} to the "${field}" of ${JSON.stringify(of)}.`);

  return [
    ...found.drivers.flatMap((driver) => {
      const known = config.drivers?.find(({ command }) => startSameFile(command, driver.command));
      if (!known) return add(driver, "drivers");
      return more("capabilities", known.command, driver.capabilities, known.capabilities ?? ["sessions"]);
    }),
    ...found.adapters.flatMap((adapter) => {
      const known = config.adapters?.find(({ file }) => same(file, adapter.file));
      if (!known) return add(adapter, "adapters");
      return more("capabilities", known.file, adapter.capabilities, known.capabilities ?? ["sessions"]);
    }),
    ...(["mcp", "declarations"] as const).flatMap((field) =>
      found[field]
        .filter((file) => !config[field]?.some((one) => same(one, file)))
        .map((file) => add(file, field)),
    ),
    ...found.policies.flatMap((policy) => {
      const known = config.policies?.find(({ file }) => same(file, policy.file));
      const placed = config.policies?.flatMap(({ expectations = [] }) => expectations);
      return known ? more("expectations", known.file, policy.expectations, placed) : add(policy, "policies");
    }),
    ...found.tests.flatMap((tests) => {
      const known = config.tests?.find((one) => same(one.config, tests.config));
      const placed = config.tests?.flatMap(({ proofs = [] }) => proofs);
      return known ? more("proofs", known.config, tests.proofs, placed) : add(tests, "tests");
    }),
  ];
}
