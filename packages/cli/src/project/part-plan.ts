import { relative, resolve } from "node:path";
import { shownCommand } from "@laneproof/reports";
import { DRIVER_SUITE, loadCatalogue, type Part, type Plan, planRun } from "@laneproof/verify";
import { planOf } from "../configurations/plan.ts";

/** A run names a driver by its command without any secret in that. So must the terminal and the gate. */
export function withShownNames(parts: readonly Part[]): Promise<Part[]> {
  return Promise.all(
    parts.map(async (part) =>
      part.kind === "driver" ? { ...part, name: await shownCommand(part.command) } : part,
    ),
  );
}

/** The scenarios of a subject. Own tests have no plan: Playwright finds them. */
export function planOfPart(
  part: Exclude<Part, { kind: "tests" }>,
  root: string,
): Promise<Plan & { warnings: readonly string[] }> {
  const catalogue = loadCatalogue();
  const at = (file: string): string => relative(".", resolve(root, file));
  switch (part.kind) {
    case "driver":
    case "tool":
      return planOf(catalogue, { names: [], suite: DRIVER_SUITE });
    case "mcp":
      return planOf(catalogue, { names: [], mcp: at(part.file) });
    case "declaration":
      return planOf(catalogue, { names: [], config: at(part.file) });
    case "policy":
      return planOf(catalogue, { names: part.expectations.map(at), policy: at(part.file) });
    case "laneproof": {
      const [suite, ...others] = part.suites;
      const further = others.flatMap((other) => planRun(catalogue, [], other).scenarios);
      return planOf(catalogue, { names: further.map(({ scenario }) => scenario.id), suite });
    }
  }
}
