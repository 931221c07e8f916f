import { InvalidArgumentError } from "commander";

/** A flag's parser for a whole number within bounds. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** A flag's parser for a path. An empty one, as an unset shell variable gives, would mean the working folder. */
export function path(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("Give a path that is not empty.");
}

/** A parser for a flag that may be given more than once. */
export function texts(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** The same, for paths. */
export function paths(text: string, earlier: readonly string[] = []): string[] {
  return texts(path(text), earlier);
}

export function shard(text: string): { index: number; total: number } {
  const [, index = 0, total = 0] = (/^(\d{1,3})\/(\d{1,3})$/.exec(text) ?? []).map(Number);
  if (index >= 1 && index <= total) return { index, total };
  throw new InvalidArgumentError("Give I/N with I from 1 to N, as in 2/3.");
}
