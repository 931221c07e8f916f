import { join } from "node:path";
import type { LaneEnd } from "@laneproof/core";
import { overwriteInPlace, readIfThere, writePrivateFile } from "@laneproof/store";
import { LIMITS } from "../runtime/limits.ts";

const LINE_BYTES = 128;
const FILE_BYTES = LIMITS.lanes * LINE_BYTES;

/**
 * How lanes ended whose records are not in the store yet. Its file is preallocated, so that it can be written on a full
 * disk. Without it, the next host would record a lane that was released as one that crashed.
 */
export class PendingEndings {
  readonly #path: string;
  readonly #endings: Map<string, LaneEnd>;

  private constructor(path: string, endings: Map<string, LaneEnd>) {
    this.#path = path;
    this.#endings = endings;
  }

  static async open(stateDir: string): Promise<PendingEndings> {
    const path = join(stateDir, "endings");
    const text = (await readIfThere(path))?.toString() ?? "";
    const endings = new PendingEndings(path, new Map(text.split("\n").flatMap(parseLine)));
    if (text.length !== FILE_BYTES) await writePrivateFile(path, endings.#format());
    return endings;
  }

  of(laneId: string): LaneEnd | undefined {
    return this.#endings.get(laneId);
  }

  add(laneId: string, ended: LaneEnd): void {
    if (this.#endings.has(laneId)) return;
    this.#endings.set(laneId, ended);
    overwriteInPlace(this.#path, this.#format());
  }

  remove(laneId: string): void {
    if (this.#endings.delete(laneId)) overwriteInPlace(this.#path, this.#format());
  }

  /** Lines have a fixed width and none crosses a disk sector, so a power cut tears none. */
  #format(): string {
    return [...this.#endings]
      .slice(-LIMITS.lanes)
      .map(
        ([id, { at, reason, cleanup }]) => `${`${id} ${at} ${reason} ${cleanup}`.padEnd(LINE_BYTES - 1)}\n`,
      )
      .join("")
      .padEnd(FILE_BYTES);
  }
}

function parseLine(line: string): [string, LaneEnd][] {
  const [, id, at, reason, cleanup] = /^(lane-\w+) (\S+Z) ([a-z-]+) ([a-z-]+) *$/.exec(line) ?? [];
  return id === undefined ? [] : [[id, { at, reason, cleanup } as LaneEnd]];
}
