import { access, constants, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { warn } from "../terminal/print.ts";

/** Tried first, so that nobody shows a whole application only to find that the preset has nowhere to go. */
export async function requireWritable(file: string, overwrite: boolean): Promise<void> {
  const found = await stat(file).catch(() => undefined);
  if (found?.isDirectory())
    throw new LaneproofError("INVALID", `${file} is a folder. Give --out a file's name.`);
  if (found && found.size > 0 && !overwrite)
    throw new LaneproofError("INVALID", `${file} exists. Give another --out FILE, or --force to replace it.`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await access(found ? file : dirname(file), constants.W_OK);
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `${file} cannot be written (${messageOf(cause)}). Give --out a file in a folder that you can write to.`,
      { cause },
    );
  }
}

/** Gives the file that was written, which is another if this one has been taken since. Failing that, it prints the text. */
export async function writePreset(
  file: string,
  text: string,
  overwrite: boolean,
): Promise<string | undefined> {
  const isEmpty = (await stat(file).catch(() => undefined))?.size === 0;
  const { dir, name, ext } = parse(file);
  const attempts = [
    { path: file, flag: overwrite || isEmpty ? "w" : "wx" },
    { path: join(dir, `${name}.${process.pid}${ext}`), flag: "wx" },
  ];
  for (const { path, flag } of attempts) {
    try {
      await writeFile(path, text, { flag });
      return path;
    } catch (error) {
      warn(`${path} could not be written (${messageOf(error)}).`);
    }
  }
  warn("The preset follows on standard output.");
  process.stdout.write(text);
  return undefined;
}
