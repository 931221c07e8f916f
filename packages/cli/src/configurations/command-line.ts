import { basename } from "node:path";
import type { StatedServer } from "@laneproof/verify";
import { DEVTOOLS, PLAYWRIGHT } from "../running/known-clients.ts";

const LANEPROOF = /(^|[\\/])laneproof(@[^\\/]*|\.js|\.cmd)?$/;
/** These start the next word with the arguments that follow it, and pass their environment on. */
const LAUNCHER = /(^|[\\/])(node|npx|npm|pnpm|pnpx|yarn|bun|bunx|cmd)(\.exe|\.cmd)?$/i;
const OF_LAUNCHER = /^(-.*|\/[cds]|exec|dlx|x)$/i;
const TAKES_VALUE = /^(-p|--package|--prefix|--registry|--cache|-r|--require|--import)$/;
const NAMES_BROWSER =
  /playwright|puppeteer|selenium|stagehand|chrome-?(devtools|mcp)|browser-?(mcp|use|base|less)|(agent|mcp)-(browser|chrome)/i;

export interface CommandLine {
  readonly tools: StatedServer["tools"];
  /** Up to the server's own program, as in `npx -y @playwright/mcp`. */
  readonly start: readonly string[];
  readonly args: readonly string[];
}

/** A flag with the words up to the next. Its name is in lower case with no dashes, since tools take several spellings. */
export interface Flag {
  readonly name: string;
  readonly values: readonly string[];
  readonly words: readonly string[];
}

export function parseCommandLine(words: readonly string[]): CommandLine {
  let at = 0;
  for (let word = words[0] ?? ""; at < words.length; word = words[++at] ?? "") {
    if (at > 0 && TAKES_VALUE.test(word)) at++;
    else if (!LAUNCHER.test(word) && !(at > 0 && OF_LAUNCHER.test(word))) break;
  }
  const program = words[at] ?? "";
  const known = [
    ["laneproof", LANEPROOF],
    ["playwright", PLAYWRIGHT],
    ["devtools", DEVTOOLS],
  ] as const;
  // Without "--", npm keeps the flags for itself.
  const keepsFlags = /(^|[\\/])npm(\.cmd)?$/.test(words[0] ?? "") && !words.slice(0, at).includes("--");
  const [tools = "other"] = (keepsFlags ? undefined : known.find(([, name]) => name.test(program))) ?? [];
  return { tools, start: words.slice(0, at + 1), args: words.slice(at + 1) };
}

/** Whether a command that is none of the known ones drives a browser all the same, or is one of them mistyped or wrapped. */
export function mayBeBrowser(words: readonly string[]): boolean {
  const { start, args } = parseCommandLine(words);
  // A folder says nothing of the server, whatever its name.
  const isPath = (word: string): boolean => /^([./~]|\w:\\)/.test(word);
  const program = start.at(-1) ?? "";
  const installed = /node_modules[\\/](.*)/.exec(program)?.[1];
  const named = [
    installed ?? (isPath(program) ? basename(program) : program),
    ...args.filter((one) => !isPath(one)),
  ];
  const line = words.join(" ");
  return (
    named.some((word) => NAMES_BROWSER.test(word)) ||
    args.some((word) => PLAYWRIGHT.test(word) || DEVTOOLS.test(word)) ||
    /\blaneproof\S{0,40} (mcp|run)\b| (mcp|run) --allow[ =]/.test(line)
  );
}

export function namesBrowser(text: string): boolean {
  return NAMES_BROWSER.test(text) || /^(web.?)?(browser|chrom)/i.test(text);
}

export function flagsOf(args: readonly string[]): Flag[] {
  const groups: string[][] = [];
  for (const word of args) {
    if (word.startsWith("-") || groups.length === 0) groups.push([word]);
    else groups.at(-1)?.push(word);
  }
  return groups.map((words) => {
    const [first = "", ...rest] = words;
    const [name = "", joined] = first.split(/=(.*)/s, 2);
    return { name: plainName(name), values: joined === undefined ? rest : [joined, ...rest], words };
  });
}

export function plainName(name: string): string {
  return name.replaceAll(/[-_]/g, "").toLowerCase();
}

/** A flag as it was spelled, without its value. */
export function spelling({ words: [first = ""] }: Flag): string {
  return first.startsWith("-") ? first.replace(/=.*/s, "") : "an argument";
}
