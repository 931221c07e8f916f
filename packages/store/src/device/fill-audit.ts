import { appendFile } from "node:fs/promises";
import type { AuditEvent } from "@laneproof/core";
import { Chain } from "../audit/chain.ts";
import { AuditLog } from "../audit/log.ts";
import { openDevice } from "./device.ts";

/** For tests and the benchmark. Adds the lines of `append` to the log of a folder that no host is using, in one write. */
export async function fillAudit(
  stateDir: string,
  count: number,
  eventAt: (at: number) => AuditEvent,
): Promise<void> {
  const device = await openDevice(stateDir);
  await AuditLog.open(stateDir, device);
  const chain = new Chain(stateDir, device);
  let head = (await chain.readHead()) ?? chain.start;
  const lines = Array.from({ length: count }, (_, at) => {
    const entry = { position: head.count + 1, at: new Date().toISOString(), ...eventAt(at) };
    const line = chain.seal(head, Buffer.from(JSON.stringify(entry)));
    head = chain.after(head, line);
    return line;
  });
  await appendFile(chain.logFile, lines.join(""));
  await chain.writeHead(head);
}
