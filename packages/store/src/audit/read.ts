import { type FileHandle, open } from "node:fs/promises";
import type { AuditEntry } from "@laneproof/core";
import { type AuditDevice, Chain, type Head, type Start } from "./chain.ts";

/** No entry comes near this, so a longer line need not be read to its end. */
const MOST_LINE_BYTES = 2 ** 20;
const CHUNK_BYTES = 2 ** 16;

export interface ChainedEntry {
  readonly entry: AuditEntry;
  /** It vouches for this entry and all before it. */
  readonly hash: string;
}

/**
 * Every entry that is kept, oldest first. It throws at the first that was edited, moved or removed, and at the end if the log
 * is shorter than its head says. It takes no lock, so it works beside a running host.
 */
export async function* readAudit(stateDir: string, device: AuditDevice): AsyncGenerator<ChainedEntry> {
  for await (const { entry, head } of walk(new Chain(stateDir, device))) yield { entry, hash: head.hash };
}

/** Whether the folder's log has an entry. It gets its first only after the folder's store was made. */
export function hasAuditLog(stateDir: string, device: AuditDevice): Promise<boolean> {
  return new Chain(stateDir, device).hasLines();
}

/** As `readAudit`, with the head after each entry, and where its line ends in the file. */
export async function* walk(chain: Chain): AsyncGenerator<{ entry: AuditEntry; head: Head; end: number }> {
  // The head comes first: a host that is writing can then only make the log longer than it says.
  const anchor = await chain.readHead();
  if (anchor === undefined) throw chain.broken(`${chain.headFile} is missing`);
  // One descriptor for all of it, because pruning replaces the file.
  const file = await openLog(chain);
  try {
    const start = await chain.readStart(file);
    let place = startPlace(start);
    for await (const line of linesFrom(chain, file, place.end)) {
      const { head } = place;
      const entry = chain.unseal(head, line);
      if (entry === undefined && chain.acrossGap(head, line) === undefined)
        throw chain.broken(`line ${head.count + 1} was edited, moved or cut short`);
      place = placeAfter(chain, place, line, anchor);
      if (entry !== undefined) yield { entry, head: place.head, end: place.end };
    }
    requireWhole(chain, start, place, anchor);
  } finally {
    await file.close();
  }
}

/** A point between two lines. */
export interface Place {
  readonly head: Head;
  /** In the file. */
  readonly end: number;
  /** How many pruned entries the gaps so far stand for. */
  readonly inGaps: number;
}

export function startPlace({ head, length }: Start): Place {
  return { head, end: length, inGaps: 0 };
}

/** Follows the chain over one line. It throws if the chain reaches the anchor's position with another hash. */
export function placeAfter(chain: Chain, before: Place, line: string, anchor: Head): Place {
  const afterGap = chain.acrossGap(before.head, line);
  const head = afterGap ?? chain.after(before.head, line);
  if (head.count === anchor.count && head.hash !== anchor.hash)
    throw chain.broken(`line ${head.count} is not the one that its head names`);
  const inGaps = before.inGaps + (afterGap ? head.count - before.head.count : 0);
  return { head, end: before.end + line.length, inGaps };
}

/** Throws unless a log may end at this place. */
export function requireWhole(chain: Chain, start: Start, { head, end, inGaps }: Place, anchor: Head): void {
  if (head.count < anchor.count)
    throw chain.broken(`it was shortened from ${anchor.count} entries to ${head.count}`);
  if (inGaps !== start.gaps.entries || head.bytes - end !== start.shift)
    throw chain.broken("it lacks other entries than its first line says were pruned");
}

export function openLog(chain: Chain): Promise<FileHandle> {
  return open(chain.logFile).catch((error: unknown) => Promise.reject(unreadable(chain, error)));
}

/** The lines from byte `start` on, each with its line break if it has one. */
export async function* linesFrom(chain: Chain, file: FileHandle, start: number): AsyncGenerator<string> {
  const buffer = Buffer.alloc(CHUNK_BYTES);
  let rest = "";
  for (let position = start; rest.length <= MOST_LINE_BYTES;) {
    const { bytesRead } = await file
      .read({ buffer, position })
      .catch((error: unknown) => Promise.reject(unreadable(chain, error)));
    if (bytesRead === 0) break;
    position += bytesRead;
    const lines = `${rest}${buffer.toString("latin1", 0, bytesRead)}`.split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => `${line}\n`);
  }
  if (rest !== "") yield rest;
}

function unreadable(chain: Chain, error: unknown): Error {
  return chain.broken(`${chain.logFile} cannot be read (${(error as NodeJS.ErrnoException).code})`);
}
