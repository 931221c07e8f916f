import { expect } from "vitest";
import { HostClient } from "../client/host-client.ts";

let owners = 0;

/** A lane on the shop's `path`, with an owner of its own, so that no other test's doubt is in its way. */
export async function onShop(world, declaration = {}, path = "/") {
  const owner = declaration.owner ?? `agent-${++owners}`;
  const lane = await world.drive({ effects: "allow", ...declaration, owner });
  await lane.page.goto(world.shop.url(path));
  const effects = () => world.client.effects(lane.id);
  return {
    ...lane,
    owner,
    effects,
    holder: new HostClient({ url: world.host.url, token: lane.lease.token }),
    /** Waits for an effect with these fields. */
    async effect(fields) {
      await expect.poll(effects).toContainEqual(expect.objectContaining(fields));
      return (await effects()).find((one) =>
        Object.entries(fields).every(([name, value]) => one[name] === value),
      );
    },
    /** Gives the door's code, or else the status, once the whole body has come. `window.giveUp()` aborts it. */
    post: (url, body = "a=1") =>
      lane.page
        .evaluate(
          async ([to, text]) => {
            const controller = new AbortController();
            window.giveUp = () => controller.abort();
            const answer = await fetch(to, { method: "POST", body: text, signal: controller.signal });
            window.headCame = true;
            window.said = await answer.text();
            return answer.headers.get("laneproof-code") ?? answer.status;
          },
          [url, body],
        )
        .catch(() => "failed"),
  };
}

export function arrivals(world, path, method = "POST") {
  return world.receiver.journal({ kind: "request", path, method }).length;
}
