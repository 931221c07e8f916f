import { join } from "node:path";
import type { Person } from "@laneproof/core";
import { openStore } from "@laneproof/store";
import { lockStateFolder } from "../state-folder.ts";
import { openTracing, Trace } from "../tracing.ts";
import type { Founded } from "./administration.ts";
import { type Governance, openGovernance } from "./governance.ts";

/** Sets up an administration in a state folder that has no host now. It needs no browser. */
export async function foundAdministration(stateDir: string, people: readonly Person[]): Promise<Founded> {
  const folder = await lockStateFolder(stateDir);
  const tracing = openTracing();
  const trace = new Trace(tracing.tracer);
  let store: Awaited<ReturnType<typeof openStore>> | undefined;
  let governance: Governance | undefined;
  try {
    store = await openStore(join(folder.path, "laneproof.db"));
    governance = await openGovernance(folder.path, store.policies, trace);
    return await governance.administration.found(people, trace);
  } finally {
    await governance?.close();
    await store?.close();
    await tracing.close();
    folder.unlock();
  }
}
