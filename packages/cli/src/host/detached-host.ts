// The process of a host that `run` starts. Its parent sends the options over IPC, waits for the result, and disconnects.
import { once } from "node:events";
import { messageOf } from "@laneproof/core";
import { type HostOptions, startHost, StateFolderBusy } from "@laneproof/host";
import { warn } from "../terminal/print.ts";
import { watchProcess } from "./shutdown.ts";

export type HostStart =
  | { readonly kind: "ready"; readonly problems: readonly string[] }
  | { readonly kind: "busy" }
  | { readonly kind: "failed"; readonly message: string };

function tell(start: HostStart): void {
  // With a callback, a parent that has already gone is no error.
  process.send?.(start, () => process.connected && process.disconnect());
}

const [options] = (await once(process, "message")) as [HostOptions];
const untilStopped = watchProcess();
// Its starter is told of those before it is ready, such as a browser that was passed over.
let problems: string[] | undefined = [];
function onProblem(message: string): void {
  problems?.push(message);
  warn(message);
}
const host = await startHost({ ...options, onDemand: true, onProblem }).catch((error: unknown) =>
  tell(error instanceof StateFolderBusy ? { kind: "busy" } : { kind: "failed", message: messageOf(error) }),
);
if (host) {
  tell({ kind: "ready", problems });
  problems = undefined;
  await untilStopped(host);
}
