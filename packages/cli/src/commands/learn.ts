import { constants } from "node:os";
import { resolve } from "node:path";
import { LaneproofError, type LearnedPreset, learnPreset, parseDeclaration } from "@laneproof/core";
import { type LearningLane, openLearningLane, within } from "@laneproof/host";
import type { Command } from "commander";
import { addCertificateFlags, type CertificateFlags } from "../input/certificate-flags.ts";
import { readCertificateFlags } from "../input/certificates.ts";
import { path, paths, wholeNumber } from "../input/flags.ts";
import { typedOrigins } from "../input/typed-origins.ts";
import { byPerson, byScript } from "../learning/demonstration.ts";
import { requireWritable, writePreset } from "../learning/preset-file.ts";
import { WitnessCommand } from "../learning/witness-command.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, warn } from "../terminal/print.ts";

const SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];
const WITNESS_MS = 30_000;
const LOOK_MS = 1000;
/** After Ctrl-C, how long the witness gets for the requests that are out. */
const HURRY_MS = 2000;

interface Flags extends CertificateFlags {
  readonly witness?: string;
  readonly witnessMs: number;
  readonly out?: string;
  readonly force?: boolean;
  readonly name?: string;
  readonly allow?: string[];
  readonly resources?: string[];
  readonly uploads?: string[];
}

const HELP = `
First look around, then make the changes that agents should be able to make. They are really made, so use a test copy.
A person presses Enter here between the two. A script says so with: await fetch(process.env.LANEPROOF_LOOKED_URL)

Examples:
  laneproof learn https://shop.example/admin/
  laneproof learn http://localhost:8000/ --witness 'sqlite3 shop.db .dump' --out shop.json -- node tour.js {cdp}`;

export function define(command: Command): void {
  command
    .usage("<url> [options] [-- <script...>]")
    .argument("<url>", "the application's first page")
    .argument(
      "[script...]",
      "drives the browser in place of a person; {cdp} becomes the CDP URL, which is also in LANEPROOF_CDP_URL",
    )
    .option("--witness <command>", "a shell command that prints the application's data, or a digest of it")
    .option("--witness-ms <n>", "how long that command may take", wholeNumber(1, 600_000), WITNESS_MS)
    .option("--out <file>", "where to write the preset (default: NAME.preset.json)", path)
    .option("--force", "replace that file if it exists")
    .option("--name <name>", "the preset's name (default: the URL's host)")
    .option("--allow <origin...>", "further origins to visit and act on, such as an identity provider")
    .option("--resources <origin...>", "origins to only load from")
    .option("--uploads <dir>", "a folder from which a script may upload files; repeat for more", paths)
    .addHelpText("after", HELP)
    .action(learn);
  addCertificateFlags(command);
}

async function learn(address: string, script: string[], flags: Flags): Promise<void> {
  const url = firstPageOf(address);
  const name = nameOf(flags.name, url);
  const file = resolve(flags.out ?? `${name}.preset.json`);
  const declared = {
    allow: typedOrigins("--allow", [url.origin, ...(flags.allow ?? [])]),
    resources: typedOrigins("--resources", flags.resources ?? []),
    uploads: (flags.uploads ?? []).map((folder) => resolve(folder)),
  };
  parseDeclaration({ name, owner: "learn", ...declared });
  const certificates = await readCertificateFlags(flags, { uploads: declared.uploads });
  if (script.length === 0) requireDisplay();
  await requireWritable(file, flags.force ?? false);

  const witness = flags.witness === undefined ? undefined : witnessOf(flags.witness, flags.witnessMs);
  let signal: NodeJS.Signals | undefined;
  const interrupted = new Promise<NodeJS.Signals>((tell) => {
    for (const one of SIGNALS) process.on(one, () => tell((signal ??= one)));
  });
  let lane: LearningLane | undefined;
  try {
    await Promise.race([witness?.check(), interrupted]);
    if (signal !== undefined) return;
    lane = await openLearningLane({
      url,
      lane: declared,
      certificates,
      byPerson: script.length === 0,
      witness: witness && (() => witness.digest()),
    });
    if (signal !== undefined) return;
    const lastRefusals = tellRefusals(lane);
    const { code, problem } = await (script.length === 0
      ? byPerson(lane, interrupted)
      : byScript(lane, script, interrupted));
    const finished = lane.finish();
    await Promise.race([finished, interrupted.then(() => within(HURRY_MS, finished))]);
    await lastRefusals();

    const { recording, remarks } = lane.findings();
    const cut =
      signal === undefined ? problem : "It was interrupted, so this holds only what was done until then.";
    const preset = learnPreset(name, recording, [cut ?? [], remarks, witness?.remarks() ?? []].flat());
    for (const warning of preset.warnings) warn(warning);
    process.exitCode = code;
    // An empty file would only stand in the way of the next try.
    if (cut !== undefined && preset.rules.length === 0)
      return warn("Nothing was learned, so no preset is written.");
    const written = await writePreset(file, preset.text, flags.force ?? false);
    if (written === undefined) process.exitCode = EXIT.fails;
    else tellResult(preset, written, url);
  } finally {
    witness?.stop();
    await lane?.close();
    if (signal !== undefined) process.exitCode = 128 + constants.signals[signal];
  }
}

function firstPageOf(text: string): URL {
  const [, authority = "", rest = ""] = /^([^/?#]*)(.*)$/s.exec(text.trim()) ?? [];
  const whole = /^[a-z][a-z\d+.-]*:\//i.test(text.trim())
    ? text
    : `${typedOrigins("The URL", [authority])[0]}${rest}`;
  const url = URL.parse(whole);
  if (url !== null && /^https?:$/.test(url.protocol)) return url;
  throw new LaneproofError("INVALID", "The URL is not valid: write it like https://shop.example/admin/.");
}

function nameOf(given: string | undefined, { hostname }: URL): string {
  const name =
    given ??
    (hostname
      .replaceAll(/[^a-z\d.-]/g, "")
      .replace(/^[.-]+/, "")
      .slice(0, 64) ||
      "application");
  if (/^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/.test(name)) return name;
  throw new LaneproofError(
    "INVALID",
    '--name is not valid: give up to 64 letters, digits and . _ -, like "our-shop".',
  );
}

function witnessOf(command: string, timeoutMs: number): WitnessCommand {
  if (command.trim() !== "") return new WitnessCommand(command, timeoutMs);
  throw new LaneproofError(
    "INVALID",
    "--witness is empty. Give a command that prints the application's data.",
  );
}

function requireDisplay(): void {
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (process.platform !== "linux" || DISPLAY || WAYLAND_DISPLAY) return;
  throw new LaneproofError(
    "INVALID",
    'There is no display for the browser\'s window. Run this on a desktop, or give a script after "--", as in: laneproof learn URL -- node tour.js {cdp}',
  );
}

/** Tells of each refused origin as it comes, since a person may be stuck at a sign-in. Gives a function that stops the polling. */
function tellRefusals(lane: LearningLane): () => Promise<void> {
  const told = new Set<string>();
  const look = async (): Promise<void> => {
    for (const { origin, needs } of await lane.refusedOrigins()) {
      const line = `${origin} was refused. If the application needs it, start again with --${needs} ${origin}`;
      if (!told.has(line)) warn(line);
      told.add(line);
    }
  };
  const timer = setInterval(() => void look(), LOOK_MS).unref();
  return () => {
    clearInterval(timer);
    return look();
  };
}

function tellResult({ rules }: LearnedPreset, file: string, { origin }: URL): void {
  const on = rules.filter(({ off }) => !off);
  const count = (...effects: string[]): number => on.filter(({ effect }) => effects.includes(effect)).length;
  say(`Wrote ${file}`);
  say(
    `Rules: ${count("read", "graphql")} read, ${count("chatter")} chatter, ${count("change")} change, ${rules.length - on.length} unsure and switched off.`,
  );
  say(
    `Review it, then: laneproof run --allow ${origin} --preset ${/^[\w@./:\\-]+$/.test(file) ? file : JSON.stringify(file)} -- COMMAND`,
  );
}
