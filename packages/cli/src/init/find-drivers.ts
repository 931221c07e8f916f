import { posix } from "node:path";
import { CAPABILITIES, type Capability, type Config, refuse } from "@laneproof/verify";

type Driver = NonNullable<Config["drivers"]>[number];

const RUNNERS: Readonly<Record<string, string>> = {
  ".js": "node",
  ".mjs": "node",
  ".cjs": "node",
  ".ts": "node",
  ".mts": "node",
  ".py": process.platform === "win32" ? "python" : "python3",
  ".rb": "ruby",
  ".php": "php",
  ".sh": "sh",
  ".go": "go run",
};
const TEST_FILE = /[._](test|spec|proof|d)\.\w+$|(^|\/)test_[^/]*$/;

export function isScript(file: string): boolean {
  return Object.hasOwn(RUNNERS, posix.extname(file)) && !TEST_FILE.test(file);
}

/** Tells a driver by the words of its answer to `hello`. A file that is only guessed at is never run. */
export function driverIn(file: string, text: string, hasTsx: boolean): Driver | undefined {
  const greets = [/hello/i, /\bprotocol\b/i, /\bcapabilities\b/i].every((word) => word.test(text));
  if (!greets || !(/["'`]sessions["'`]/.test(text) || /driver/i.test(file))) return undefined;
  const kind = posix.extname(file);
  const path =
    kind === ".go" ? `./${posix.dirname(file)}`.replace(/^\.\/\.$/, ".") : file.replace(/^-/, "./-");
  // Within double quotes, these are all that sh or cmd.exe would read as more than text.
  if (/["$`\\%!\p{Cc}]/u.test(path)) return undefined;
  const runner = hasTsx && kind.endsWith("ts") ? "npx tsx" : RUNNERS[kind];
  return { command: `${runner} ${/^[\w./-]+$/.test(path) ? path : `"${path}"`}`, ...capabilitiesIn(text) };
}

/** An adapter is a module whose default export has `offers`, and a `start` that gives an `open`. */
export function adapterIn(file: string, text: string): NonNullable<Config["adapters"]>[number] | undefined {
  const marks = [/\bexport\s+default\b/, /\boffers\s*:/, /\bstart\b/, /\bopen\b/, /\bcloseTab\b/];
  if (!/\.m?js$/.test(file) || !marks.every((mark) => mark.test(text))) return undefined;
  return { file, ...(/\bcapabilities\b/.test(text) ? capabilitiesIn(text) : { capabilities: ["sessions"] }) };
}

/** Only from a list that is written out, once. */
function capabilitiesIn(text: string): { capabilities?: Capability[] } {
  const lists = [
    ...text.matchAll(/capabilities["']?\s*(?:=>|:=|[:=])\s*(?:\[\]string\{|[[(])([^\])}]{0,2000})/gi),
  ]
    .map(([, list = ""]) => list.replaceAll(/(\/\/|#).*/g, ""))
    .map((list) => CAPABILITIES.filter((name) => new RegExp(`["'\`]${name}["'\`]`).test(list)))
    .filter((list) => list.includes("sessions"));
  return lists.length === 1 ? { capabilities: lists[0] } : {};
}

/** Starts a command that the user named, for its answer to `hello`. */
export async function askDriver(command: string): Promise<Driver> {
  const { DRIVER_PREFIX, resolveTarget } = await import("@laneproof/fixtures");
  const { capabilities, fault } = await resolveTarget(DRIVER_PREFIX + command);
  if (fault !== undefined) refuse(`${fault} Nothing was written. "laneproof driver check" helps to mend it.`);
  return { command, capabilities: capabilities && [...capabilities] };
}

/** Whether a command that the user wrote starts the file of one that was guessed, perhaps in another way. */
export function startSameFile(written: string, guessed: string): boolean {
  return written === guessed || wordsOf(written).includes(wordsOf(guessed).at(-1) ?? "");
}

/** A command's arguments, each read as a path. */
export function wordsOf(command: string): string[] {
  const words = command.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g);
  return [...words].map(([, double, single, bare]) => posix.normalize(double ?? single ?? bare ?? ""));
}
