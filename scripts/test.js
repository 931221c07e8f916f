// Runs a tier of tests through turbo, which leaves out each workspace that passed with the same inputs.
// Usage: node scripts/test.js unit|integration|e2e [turbo's flags]
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { runTurbo } from "./tool.js";

const [tier, ...flags] = process.argv.slice(2);

// Turbo cannot see that Node or Chromium has changed, but it does see LANEPROOF_*.
const machine = [process.version, process.platform, process.arch];
if (tier !== "unit") {
  await import("./build.js");
  const browser = (await import("@laneproof/host")).findBrowser();
  machine.push(browser, statSync(browser).ctimeMs);
}
process.env.LANEPROOF_TEST_MACHINE = machine.join(" ");

// The host's integration tests fill the machine. The second place is for the workspaces that have a file or two.
process.env.TURBO_CONCURRENCY ??= String(tier === "unit" ? availableParallelism() + 1 : 2);
runTurbo(
  [`tier:${tier}`, "--continue=dependencies-successful", "--output-logs=new-only", ...flags],
  "inherit",
);
