import type { Person } from "@laneproof/core";
import { openDevice } from "@laneproof/store";
import { type HostsStore, openHostsStore } from "../membership/host-store.ts";
import { lockStateFolder } from "../state-folder.ts";
import { openTracing, Trace } from "../tracing.ts";
import type { Founded } from "./administration.ts";
import { type Governance, openGovernance } from "./governance.ts";

/** Sets up an administration in a state folder that has no host now. It needs no browser. */
export async function foundAdministration(stateDir: string, people: readonly Person[]): Promise<Founded> {
  const folder = await lockStateFolder(stateDir);
  const tracing = openTracing();
  const trace = new Trace(tracing.tracer);
  let opened: HostsStore | undefined;
  let governance: Governance | undefined;
  try {
    const device = await openDevice(folder.path);
    opened = await openHostsStore(folder.path, device, {});
    governance = await openGovernance({ stateDir: folder.path, device, ...opened }, trace);
    return await governance.administration.found(people, trace);
  } finally {
    await governance?.close();
    await opened?.store.close();
    await tracing.close();
    folder.unlock();
  }
}
