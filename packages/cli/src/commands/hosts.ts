import { HostClient } from "@laneproof/host";
import type { Command } from "commander";
import { type AccessFlags, addAccessFlags, addressOf } from "../input/credential.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

export function define(command: Command): void {
  addAccessFlags(command).action(async (flags: AccessFlags) => {
    const hosts = await new HostClient(await addressOf(flags)).hosts();
    if (flags.json) return sayJson({ hosts });
    if (hosts.length === 0) return say('This host shares no store. Hosts share one with "serve --store".');
    sayTable([
      ["host", "device", "slots"],
      ...hosts.map(({ url, self, device, slots }) => [
        self ? `${url} (this one)` : url,
        device,
        slots.map(({ slot, holder }) => `${slot} (${holder})`).join(", ") || "-",
      ]),
    ]);
  });
}
