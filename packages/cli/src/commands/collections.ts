import { type CollectionSummary, LaneproofError } from "@laneproof/core";
import { type HostClient } from "@laneproof/host";
import type { Command } from "commander";
import { runningHost } from "../host/find-host.ts";
import { addStateFlags, stateDirOf, type StateFlags } from "../input/state-dir.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

interface Flags extends StateFlags {
  readonly actor?: string;
  readonly all?: boolean;
}

export function define(command: Command): void {
  addStateFlags(command)
    .enablePositionalOptions()
    .action(async (flags: Flags) => show("collections", await (await operator(flags)).collections(), flags));
  addStateFlags(
    command.command("purge").description("delete the collections that no actor can reach any more"),
  )
    .argument("[id]", "delete this collection, reachable or not")
    .option("--actor <name>", "only this actor's")
    .option("--all", "reachable ones too")
    .action(async (id: string | undefined, _own, self: Command) => {
      const flags = self.optsWithGlobals<Flags>();
      show(
        "purged",
        await (await operator(flags)).purgeCollections({ id, actor: flags.actor, all: flags.all }),
        flags,
      );
    });
}

async function operator({ state }: Flags): Promise<HostClient> {
  const stateDir = stateDirOf({ state });
  const host = await runningHost(stateDir);
  if (host) return host.client;
  throw new LaneproofError(
    "UNAVAILABLE",
    `No host is running on ${stateDir}. Start one with "laneproof serve".`,
  );
}

function show(
  what: "collections" | "purged",
  collections: readonly CollectionSummary[],
  { json }: Flags,
): void {
  if (json) return sayJson({ [what]: collections });
  if (collections.length === 0)
    return say(what === "purged" ? "Nothing was purged." : "No collection is saved.");
  sayTable([
    [what === "purged" ? "purged" : "id", "actor", "generation", "tabs", "reachable"],
    ...collections.map(({ id, actor, generation, tabs, reachable }) => [
      id,
      actor,
      String(generation),
      String(tabs),
      reachable ? "yes" : "no",
    ]),
  ]);
}
