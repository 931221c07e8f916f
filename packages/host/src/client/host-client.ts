import { request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import {
  type ActionDecided,
  type ActionPreview,
  type BindingText,
  type CollectionSummary,
  type Effect,
  type EndedLanes,
  type Grant,
  type Granting,
  type GrantPreview,
  type NamedRefusal,
  type Handoff,
  type HeldRequest,
  type OpenEffect,
  type HostFacts,
  type HostStatus,
  type IssuedPass,
  type LaneHistory,
  type LanePages,
  type LaneRecord,
  type LaneRecordSoFar,
  type LaneStatus,
  type Lease,
  type OpenedLane,
  type Opening,
  parseSlotName,
  type Purge,
  type Readiness,
  type ReadyState,
  type ReleaseReason,
  type SlotStatus,
  type Timeline,
  type ToolResult,
} from "@laneproof/core";
import { provenConnection } from "../runtime/host-proof.ts";
import { CALL_MS, callHost, type HostClientOptions } from "./call-host.ts";

const MOST_WAIT_MS = 240_000;
const TCP_KEEP_ALIVE_MS = 15_000;

/** `q` has words to search for, and `before` is the `next` of the page before. */
type LanePage = { q?: string | undefined; before?: string | undefined; limit?: number | undefined };

/** The HTTP API, typed. A refusal is thrown as a `LaneproofError` with the API's code. */
export class HostClient {
  readonly #options: HostClientOptions;

  constructor(options: HostClientOptions) {
    this.#options = options;
  }

  facts(timeoutMs?: number): Promise<HostFacts> {
    return this.#call("/v1/host", undefined, timeoutMs);
  }

  /** The hosts that share this one's store. None, if it has a store of its own. */
  async hosts(): Promise<HostStatus[]> {
    return (await this.#call<{ hosts: HostStatus[] }>("/v1/hosts")).hosts;
  }

  open(declaration: Opening): Promise<OpenedLane> {
    return this.#call("/v1/lanes", declaration, CALL_MS + (declaration.waitMs ? MOST_WAIT_MS : 0));
  }

  /** With `ttlMs`, the lease ends after that long, even if that is sooner than before. */
  renew(id: string, epoch: number, ttlMs?: number): Promise<{ lease: Lease }> {
    return this.#call(lanePath(id, "/renew"), { epoch, ttlMs });
  }

  handoff(id: string, handoff: Handoff): Promise<{ lease: Lease; pending: Effect[] }> {
    return this.#call(lanePath(id, "/handoff"), handoff);
  }

  release(id: string, epoch: number, reason?: ReleaseReason): Promise<LaneRecord> {
    return this.#call(lanePath(id, "/release"), { epoch, reason });
  }

  /** Ends a lane for a person, whoever holds it. Its agent is told not to carry on. */
  stop(id: string): Promise<LaneRecord> {
    return this.#call(lanePath(id, "/stop"), {});
  }

  /** An address for the command door that is good whenever `holder` holds the lane, and dead in between. */
  pass(id: string, holder: string, { sameUser }: { sameUser?: boolean } = {}): Promise<IssuedPass> {
    return this.#call(lanePath(id, "/pass"), { holder, sameUser });
  }

  /**
   * Holds a request open, which ties the lane to this process while `holder` has it. It resolves when that request ends, for
   * whatever reason, and the lane then ends within seconds unless this is called again.
   */
  async keep(id: string, holder: string, signal: AbortSignal): Promise<void> {
    const url = new URL(lanePath(id, "/keep"), this.#options.url);
    const headers = { authorization: `Bearer ${this.#options.token}` };
    const request = url.protocol === "https:" ? tlsRequest : plainRequest;
    const secret = url.protocol === "http:" ? this.#options.hostMustKnow : undefined;
    const proven = secret && (await provenConnection(Number(url.port || 80), secret).catch(() => null));
    if (proven === null) return;
    const connection = proven ? { createConnection: () => proven } : { agent: false };
    await new Promise<void>((resolve) => {
      request(url, { method: "POST", headers, signal, ...connection }, (answer) => answer.resume())
        .on("socket", (socket) => socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS).unref())
        .on("error", () => resolve())
        .on("close", resolve)
        .end(JSON.stringify({ holder }));
    });
  }

  /** Gives a kept lane whose lease of `epoch` has expired back to its holder, under the next epoch. */
  resume(id: string, epoch: number): Promise<LaneStatus> {
    return this.#call(lanePath(id, "/resume"), { epoch });
  }

  async lanes(): Promise<LaneStatus[]> {
    return (await this.#call<{ lanes: LaneStatus[] }>("/v1/lanes")).lanes;
  }

  /** The lane's state, and its history without the first `after` events. */
  history(id: string, after = 0): Promise<LaneHistory> {
    return this.#call(lanePath(id, `?after=${after}`));
  }

  /** One page of the lanes that have ended, the last first. */
  endedLanes(page: LanePage = {}): Promise<EndedLanes> {
    return this.#call(`/v1/ended-lanes${searchOf(page)}`);
  }

  /** One page of what happened in a lane, newest first. `kind` may name several, with commas. */
  timeline(id: string, page: LanePage & { kind?: string | undefined } = {}): Promise<Timeline> {
    return this.#call(lanePath(id, `/timeline${searchOf(page)}`));
  }

  recordSoFar(id: string): Promise<LaneRecordSoFar> {
    return this.#call(lanePath(id, "/record-so-far"));
  }

  /** Whose saved collections this device has. It does not show what is in them. */
  async collections(): Promise<CollectionSummary[]> {
    return (await this.#call<{ collections: CollectionSummary[] }>("/v1/collections")).collections;
  }

  /** Deletes collections: by default, those that no actor can reach any more. */
  async purgeCollections(which: Purge = {}): Promise<CollectionSummary[]> {
    return (await this.#call<{ purged: CollectionSummary[] }>("/v1/collections/purge", which)).purged;
  }

  record(id: string): Promise<LaneRecord> {
    return this.#call(lanePath(id, "/record"));
  }

  /** A lane's effects, oldest first. Without a lane: the effects of all lanes that are not settled. */
  async effects(laneId?: string): Promise<Effect[]> {
    return (
      await this.#call<{ effects: Effect[] }>(
        laneId === undefined ? "/v1/effects" : lanePath(laneId, "/effects"),
      )
    ).effects;
  }

  /** One effect. While it is held, `request` has its URL and body, with credentials masked. */
  effect(id: string): Promise<OpenEffect & { request?: HeldRequest }> {
    return this.#call(effectPath(id, ""));
  }

  /** While an effect is held: a JPEG of its page at that moment, if one could be taken. */
  async effectPicture(id: string): Promise<Buffer | undefined> {
    const { image } = await this.#call<{ image?: string }>(effectPath(id, "/picture"));
    return image === undefined ? undefined : Buffer.from(image, "base64");
  }

  approve(id: string): Promise<Effect> {
    return this.#call(effectPath(id, "/approve"), {});
  }

  deny(id: string): Promise<Effect> {
    return this.#call(effectPath(id, "/deny"), {});
  }

  /** Records what became of an effect, once somebody has looked on its site. */
  reconcile(id: string, outcome: "applied" | "not-applied"): Promise<Effect> {
    return this.#call(effectPath(id, "/reconcile"), { outcome });
  }

  /** With a lease's token: states that the request which was refused as `id` is another change than the one in doubt. */
  async different(id: string): Promise<void> {
    await this.#call(effectPath(id, "/different"), {});
  }

  /** A lane's requests and grants, oldest first. Without a lane: those of all lanes that wait for a decision. */
  async grants(laneId?: string): Promise<Grant[]> {
    const path = laneId === undefined ? "/v1/grants" : lanePath(laneId, "/grants");
    return (await this.#call<{ grants: Grant[] }>(path)).grants;
  }

  /** Each request that a granted rule matches waits for approval, unless `effects` is "allow". */
  grant(id: string, granting: Granting = {}): Promise<Grant> {
    return this.#call(`/v1/grants/${encodeURIComponent(id)}/grant`, granting);
  }

  decline(id: string): Promise<Grant> {
    return this.#call(`/v1/grants/${encodeURIComponent(id)}/decline`, {});
  }

  /** What is granted or denied in all open lanes. */
  async grantsInForce(): Promise<Grant[]> {
    return (await this.#call<{ grants: Grant[] }>("/v1/grants/in-force")).grants;
  }

  /** Ends a grant, or a decision on an action, at once. */
  withdraw(id: string): Promise<Grant> {
    return this.#call(`/v1/grants/${encodeURIComponent(id)}/withdraw`, {});
  }

  /** What `grantRefused` would change, or why it cannot. */
  previewGrant(laneId: string, refusal: NamedRefusal): Promise<GrantPreview> {
    const query = new URLSearchParams(Object.entries(refusal).filter(([, value]) => value !== undefined));
    return this.#call(lanePath(laneId, `/grants/preview?${query}`));
  }

  /** Lifts one of a lane's refusals, without its agent having asked. */
  grantRefused(laneId: string, granting: NamedRefusal & Granting): Promise<Grant> {
    return this.#call(lanePath(laneId, "/grants"), granting);
  }

  /** What `decideAction` would cover, or why it cannot. */
  previewAction(effectId: string): Promise<ActionPreview> {
    return this.#call(`/v1/effects/${encodeURIComponent(effectId)}/action`);
  }

  /** Approves or denies a held request, and allows or denies its action for the rest of its lane. */
  decideAction(effectId: string, decision: "allow" | "deny"): Promise<ActionDecided> {
    return this.#call(`/v1/effects/${encodeURIComponent(effectId)}/action`, { decision });
  }

  /** Waits until a page of the lane is in the described state, or says why it is not. */
  ready(id: string, state: ReadyState = {}): Promise<Readiness> {
    return this.#call(lanePath(id, "/ready"), state);
  }

  /** Lifts the block that a wrong account put on a lane. */
  clear(id: string): Promise<{ cleared: string[] }> {
    return this.#call(lanePath(id, "/clear"), {});
  }

  async slots(): Promise<(SlotStatus & { waiting: number })[]> {
    return (await this.#call<{ slots: (SlotStatus & { waiting: number })[] }>("/v1/slots")).slots;
  }

  /** Makes a slot, or replaces its binding. */
  bindSlot(name: string, binding: BindingText): Promise<SlotStatus> {
    return this.#call(slotPath(name, "/bind"), binding);
  }

  /** Lifts the blocks of the lane on a slot, and of the lanes that were seeded from it. */
  clearSlot(name: string): Promise<{ cleared: string[] }> {
    return this.#call(slotPath(name, "/clear"), {});
  }

  async removeSlot(name: string): Promise<void> {
    await this.#call(slotPath(name, "/remove"), {});
  }

  /** A link that signs one browser in to the console, with this client's rights. */
  async consoleLink(): Promise<{ url: string; expiresAt: number }> {
    const { path, expiresAt } = await this.#call<{ path: string; expiresAt: number }>(
      "/v1/console/links",
      {},
    );
    return { url: new URL(path, this.#options.url).href, expiresAt };
  }

  pages(id: string): Promise<LanePages> {
    return this.#call(lanePath(id, "/pages"));
  }

  /** Calls a tool on the lane of this client's token, which must be a lease's. An abort cancels the call. */
  tool(name: string, args: object = {}, signal?: AbortSignal): Promise<ToolResult> {
    return this.#call(`/v1/tools/${encodeURIComponent(name)}`, args, CALL_MS, signal);
  }

  #call<Answer>(path: string, body?: object, timeoutMs?: number, signal?: AbortSignal): Promise<Answer> {
    return callHost(this.#options, path, body, timeoutMs, signal);
  }
}

function slotPath(name: string, rest: string): string {
  return `/v1/slots/${parseSlotName(name)}${rest}`;
}

function searchOf(query: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, String(value)]],
  );
  return `?${new URLSearchParams(given).toString()}`;
}

function lanePath(id: string, rest: string): string {
  return `/v1/lanes/${encodeURIComponent(id)}${rest}`;
}

function effectPath(id: string, rest: string): string {
  return `/v1/effects/${encodeURIComponent(id)}${rest}`;
}
