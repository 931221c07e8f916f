import type { Lanes } from "../lanes.ts";
import type { Duties } from "./shared-membership.ts";

/** `url` is where the other hosts send a caller for one of these lanes. */
export function dutiesOf(
  lanes: Lanes,
  url: string,
  tell: (message: string) => void = () => undefined,
): Duties {
  const { governance, records } = lanes.grounds;
  return {
    url,
    device: governance.device.id,
    catchUpOnPolicy: (latest) => governance.inForce.catchUp(latest),
    shutDoors: () => {
      for (const lane of lanes.all()) {
        lane.clients.reconsider();
        lane.parts.effects.reconsider();
        lane.parts.door.cut();
      }
    },
    endLanes: () => lanes.endAll("host-lost"),
    clearUp: () => records.fileCrashed(),
    tell,
  };
}
