import { createReadStream } from "node:fs";
import type { AuditEntry } from "@laneproof/core";
import type { Device } from "../device.ts";
import { Chain, type Head } from "./chain.ts";

/** No entry comes near this, so a longer line need not be read to its end. */
const MOST_LINE_BYTES = 2 ** 20;

export interface ChainedEntry {
  readonly entry: AuditEntry;
  /** It vouches for this entry and all before it. */
  readonly hash: string;
}

/**
 * Every entry, oldest first. It throws at the first that was edited, moved or removed, and at the end if the log
 * is shorter than its head says. It takes no lock, so it works beside a running host.
 */
export async function* readAudit(stateDir: string, device: Device): AsyncGenerator<ChainedEntry> {
  const chain = new Chain(stateDir, device);
  // The head comes first: a host that is writing can then only make the log longer than it says.
  const anchor = await chain.readHead();
  if (anchor === undefined) throw chain.broken(`${chain.headFile} is missing`);
  let head = chain.start;
  for await (const line of linesFrom(chain, head)) {
    const entry = chain.unseal(head, line);
    if (entry === undefined) throw chain.broken(`line ${head.count + 1} was edited, moved or cut short`);
    head = chain.after(head, line);
    if (head.count === anchor.count && head.hash !== anchor.hash)
      throw chain.broken(`line ${head.count} is not the one that its head names`);
    yield { entry, hash: head.hash };
  }
  if (head.count < anchor.count)
    throw chain.broken(`it was shortened from ${anchor.count} entries to ${head.count}`);
}

/** The lines after `head`, each with its line break if it has one. */
export async function* linesFrom(chain: Chain, head: Head): AsyncGenerator<string> {
  let rest = "";
  try {
    for await (const chunk of createReadStream(chain.logFile, { start: head.bytes, encoding: "latin1" })) {
      const lines = `${rest}${chunk as string}`.split("\n");
      rest = lines.pop() ?? "";
      yield* lines.map((line) => `${line}\n`);
      if (rest.length > MOST_LINE_BYTES) break;
    }
  } catch (error) {
    throw chain.broken(`${chain.logFile} cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
  if (rest !== "") yield rest;
}
