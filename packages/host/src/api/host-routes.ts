import type { HostStatus } from "@laneproof/core";
import type { ApiCall, Route } from "./route.ts";

export const HOST_ROUTES = [
  {
    method: "GET",
    path: "/v1/hosts",
    name: "host.list",
    who: ["operator", "actor", "admin", "approver", "auditor"],
    answer: list,
  },
] as const satisfies readonly Route[];

async function list({ services, caller }: ApiCall): Promise<{ hosts: HostStatus[] }> {
  const { hosts } = services.store;
  // An actor needs to know where else it can work, and not who works there.
  const slotAssignments = caller.role === "actor" ? [] : await hosts.slotAssignments();
  return {
    hosts: (await hosts.members()).map(({ host, url, device, expiresAt }) => ({
      url,
      device,
      expiresAt,
      self: host === hosts.writer.host,
      slots: slotAssignments
        .filter((one) => one.host === host)
        .map(({ slot, lane, holder }) => ({ slot, lane, holder })),
    })),
  };
}
