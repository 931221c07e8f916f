import { type GateDecision, type GateFlags, gateRun, readCheckout, readGateRules } from "@laneproof/verify";
import { type Command, InvalidArgumentError } from "commander";
import { path, paths } from "../input/flags.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .argument("<dir>", "the run to decide on", path)
    .option("--key <file.pub>", "a trusted public key; may be given more than once", paths)
    .option("--rules <file>", "what must have been proved; without it, the suite core@2", path)
    .option("--commit <sha>", "the commit being released; without it, the checkout's HEAD", commit)
    .option("--policy <file>", "the policy being released, which the run must have proved", path)
    .option("--json", "print the result as JSON")
    .action(async (folder: string, options: GateFlags & { json?: boolean }) => {
      const rules = await readGateRules(options);
      const result = await gateRun(folder, rules, {
        checkout: await readCheckout(folder, "no"),
        now: Date.now(),
      });
      process.exitCode = result.decision === "accepted" ? EXIT.holds : EXIT.fails;
      if (options.json) sayJson(result);
      else sayDecision(folder, result);
    });
}

function commit(text: string): string {
  if (/^[0-9a-f]{7,64}$/i.test(text)) return text;
  throw new InvalidArgumentError('Give at least 7 digits of a commit, as "git rev-parse HEAD" prints them.');
}

function sayDecision(
  folder: string,
  { refusals, waivers, required, run, signedBy, summary }: GateDecision,
): void {
  if (refusals.length > 0 || run === null) {
    say(`REFUSED: the run in ${folder} does not clear this release.`);
  } else {
    const waived = waivers.some(({ state }) => state === "applied")
      ? ", apart from what is waived below"
      : "";
    say(`ACCEPTED: every required scenario (${required.length}) passes${waived}.`);
    say(`  Target ${run.target}, commit ${run.commit ?? "none"}, begun ${run.startedAt}.`);
    say(`  Signed by the key ${signedBy}.`);
  }
  for (const [at, { rule, scenario, cause, fix }] of refusals.entries()) {
    say(`  ${scenario === undefined ? rule : `${scenario} (${rule})`}: ${cause}`);
    if (refusals[at + 1]?.fix !== fix) say(`    What to do: ${fix}`);
  }
  if (summary !== null) say(`In the whole run: ${summary}`);
  for (const { scenario, checks, state, expires, reason, lifts } of waivers) {
    say(
      `Waiver of ${scenario}${checks ? ` (${checks.join(", ")})` : ""}, until ${expires}, ${state}: ${reason}`,
    );
    if (lifts !== undefined) say(`  It lifts: ${lifts}`);
    if (state === "expired") say("  It no longer counts. Remove it, or renew it after a review.");
  }
}
