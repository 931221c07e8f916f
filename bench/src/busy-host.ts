import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { Policy, Role } from "@laneproof/core";
import { digestOf, HostClient, newToken, PolicyClient } from "@laneproof/host";
import type { Site } from "@laneproof/receiver";
import { fillAudit } from "@laneproof/store";
import { confirm } from "./measure.ts";
import type { Rig } from "./rig.ts";
import { serveHost, type Tab } from "./served-host.ts";

const ROLES = { alice: "admin", bob: "admin", carol: "approver" } satisfies Record<string, Role>;
const HOLD_MS = 60_000;
/** A form of about the size of WordPress's. */
const FORM = new URLSearchParams(
  Array.from({ length: 40 }, (_, at): [string, string] => [`field${at}`, `value ${at}`]),
);

export interface Load {
  readonly lanes: number;
  readonly held: number;
  readonly auditEntries: number;
  /** So many versions, and so many open drafts. */
  readonly drafts: number;
}

export interface BusyHost {
  /** The lane that holds the most requests. */
  readonly laneId: string;
  clientOf(person: keyof typeof ROLES | "operator"): HostClient;
}

/** A host under a policy, with an actor for each lane, and a loaded page and a client in each. */
export async function busyHost(rig: Rig, site: Site, load: Load): Promise<BusyHost> {
  const folder = await rig.folder();
  // A log with no store beside it would be taken for a lost store.
  await (await serveHost(folder, rig.receiver.ca)).close();
  await fillAudit(join(folder, "state"), load.auditEntries, (at) => ({
    kind: "effect.decided",
    by: "carol",
    details: {
      effect: `effect-${at}`,
      lane: at === 0 ? "lane-rare" : `lane-${at % 997}`,
      decision: "approve",
    },
  }));
  const host = rig.own(await serveHost(folder, rig.receiver.ca));
  const { url } = host.address;
  const tokens = { alice: newToken(), bob: newToken(), carol: newToken(), operator: host.address.token };
  await new PolicyClient(host.address).found(
    (["alice", "bob", "carol"] as const).map((name) => ({
      name,
      roles: [ROLES[name]],
      digest: digestOf(tokens[name]),
    })),
  );
  const [alice, bob] = [
    new PolicyClient({ url, token: tokens.alice }),
    new PolicyClient({ url, token: tokens.bob }),
  ];
  const actors = Array.from({ length: load.lanes }, (_, at) => `agent-${at}`);
  for (let version = 0; version < 2 * load.drafts; version++) {
    const { id } = await alice.draft({ policy: policyOf(site.origin, actors, version) });
    if (version >= load.drafts) continue;
    await bob.decide(id, "approve");
    await alice.decide(id, "publish");
  }

  const tabs = [];
  for (const actor of actors) {
    const { credential } = await new PolicyClient({ url, token: "" }).pair((await alice.invite(actor)).code);
    const terms = {
      name: `Task of ${actor}`,
      owner: actor,
      effects: "approve" as const,
      approvalMs: 600_000,
    };
    tabs.push(await host.visit(site.url("/"), terms, new HostClient({ url, token: credential })));
  }
  const operator = new HostClient(host.address);
  await holdRequests(operator, tabs, load.held);
  return {
    laneId: (await operator.lanes()).find(({ name }) => name === "Task of agent-0")?.id ?? "",
    clientOf: (person) => new HostClient({ url, token: tokens[person] }),
  };
}

/** One in each lane, and the rest in the first. */
async function holdRequests(operator: HostClient, tabs: readonly Tab[], count: number): Promise<void> {
  const body = `new URLSearchParams(${JSON.stringify(FORM.toString())})`;
  for (let at = 0; at < count; at++)
    await (tabs[at] ?? tabs[0])?.page.evaluate(
      `void fetch("/pay/payee-${at}x", { method: "POST", body: ${body} })`,
    );
  const held = async (): Promise<number> => (await operator.effects()).length;
  for (const deadline = Date.now() + HOLD_MS; (await held()) < count && Date.now() < deadline;)
    await pause(50);
  confirm("held requests", await held(), count);
}

function policyOf(origin: string, actors: readonly string[], version: number): Policy {
  const layer = { allow: [origin], effects: "approve" as const, features: ["cdp" as const] };
  return {
    format: "laneproof/policy/v1",
    expiresAt: new Date(Date.UTC(2999, 0, 1 + version)).toISOString(),
    baseline: layer,
    grants: actors.map((actor) => ({ actor, ...layer })),
  };
}
