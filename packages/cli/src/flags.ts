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
