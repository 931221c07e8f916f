import { HostFactsSchema } from "@laneproof/core";
import { HostListSchema } from "./answers.ts";
import { route } from "./route.ts";

export const HOST_ROUTES = [
  route("host.facts", "GET /v1/host", "Show what the host was started with")
    .schema({ answer: HostFactsSchema })
    .handle(({ host, services }) => {
      // A client that looks for a host must not pick one that is stopping.
      services.lanes.requireRunning();
      return { ...host, spares: services.spares.ready };
    }),
  route("host.list", "GET /v1/hosts", "List the hosts that share this store")
    .schema({ answer: HostListSchema })
    .handle(async ({ services, permissions }) => {
      const { hosts } = services.store;
      const assignments = permissions.seesSlotHolders ? await hosts.slotAssignments() : [];
      return {
        hosts: (await hosts.members()).map(({ host, url, device, expiresAt }) => ({
          url,
          device,
          expiresAt,
          self: host === hosts.writer.host,
          slots: assignments
            .filter((one) => one.host === host)
            .map(({ slot, lane, holder }) => ({ slot, lane, holder })),
        })),
      };
    }),
];
