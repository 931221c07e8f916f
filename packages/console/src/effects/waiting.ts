import type { HostView } from "../host/host-view.ts";
import type { Address } from "../state/address.ts";

/** A decision that waits, as a notification tells of it. A lock screen may show that, so it has no field and no agent's reason. */
export interface Waiting {
  readonly key: string;
  readonly title: string;
  readonly body: string;
  readonly at: Pick<Address, "section" | "path">;
}

export function waitingIn({ lanes, effects, status: { caller } }: HostView): Waiting[] {
  if (caller.roles?.includes("approver") === false) return [];
  const ofEffects = effects
    .filter(({ state }) => state !== "in-flight")
    .map(({ id, lane, laneName = lane, state, name, method, url, chatter, action }) => ({
      // A page that keeps sending one request tells of it once.
      key: state !== "held" ? `doubt ${id}` : chatter ? `${lane} ${action}` : id,
      title: state === "held" ? "A request waits for approval" : "An effect is in doubt",
      body: `${laneName}: ${name ?? `${method} to ${new URL(url).host}`}`,
      at: { section: "effects", path: [id] },
    }));
  const ofLanes = lanes.flatMap(({ id, name, grants, humanRequest }) => [
    ...grants
      .filter(({ state }) => state === "waiting")
      .map((grant) => ({
        key: grant.id,
        title: "An agent asks for permission",
        body: name,
        at: { section: "effects", path: [grant.id] },
      })),
    ...(humanRequest && caller.kind === "operator"
      ? [
          {
            key: `${id} ${humanRequest.at}`,
            title: "An agent needs you",
            body: name,
            at: { section: "lanes", path: [id] },
          },
        ]
      : []),
  ]);
  return [...new Map([...ofEffects, ...ofLanes].map((one) => [one.key, one])).values()];
}
