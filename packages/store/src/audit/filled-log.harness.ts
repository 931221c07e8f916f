import { appendFile } from "node:fs/promises";
import { openDevice } from "../device/device.ts";
import { Chain } from "./chain.ts";
import { AuditLog } from "./log.ts";

/** Adds entries to the log of a folder that no host is using: the lines of `append`, with one write for all. */
export async function fillAudit(stateDir, count, eventAt) {
  const device = await openDevice(stateDir);
  await AuditLog.open(stateDir, device);
  const chain = new Chain(stateDir, device);
  let head = await chain.readHead();
  const lines = Array.from({ length: count }, (_, at) => {
    const entry = { position: head.count + 1, at: new Date().toISOString(), ...eventAt(at) };
    const line = chain.seal(head, Buffer.from(JSON.stringify(entry)));
    head = chain.after(head, line);
    return line;
  });
  await appendFile(chain.logFile, lines.join(""));
  await chain.writeHead(head);
}
