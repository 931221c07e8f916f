import fc, { type Scheduler } from "fast-check";
import { checkHistory } from "../history/check.ts";
import type { History, Operation } from "../history/history.ts";
import type { Claim } from "../ledger/claims.ts";
import type { Fault } from "./faults.harness.ts";
import { type Disk, type Lease, type Page, SimulatedHost } from "./host.harness.ts";
import { World } from "./world.harness.ts";

const OPERATIONS_IN_A_RUN = 250;
const RECORDS = "https://site.example/records";
const SLOTS = [
  { slot: "a", owner: "a" },
  { slot: "b", owner: "b", account: "ann" },
  { slot: "c", owner: "c", account: "ann" },
];
/** Numbers would all be one action, whose first doubt would stop most of a run's work. */
const NAMES = Array.from("abcdefghijkl");
const CLIENTS_FOR_A_SLOT = 2;

type Invocation = Omit<Operation, "invokedAt" | "result">;

/** A schedule, and a seed for every other choice. */
export const runs = fc.tuple(fc.scheduler(), fc.noShrink(fc.noBias(fc.nat())));

export async function simulate([scheduler, seed]: [Scheduler, number], fault?: Fault) {
  const world = new World(scheduler, seed, fault);
  const run = new Run(world);
  await scheduler.waitIdle();
  if (world.errors.length > 0) throw world.errors[0];
  const history = run.history();
  return { history, findings: checkHistory(history), crashes: run.crashes };
}

/** Clients that misbehave as real ones do: they keep dead leases, give up early, and retry blindly. */
class Run {
  readonly #world: World;
  readonly #disk: Disk = { epochs: new Map(), effects: new Map() };
  readonly #operations: Operation[] = [];
  readonly #requestOf = new Map<string, string>();
  readonly #latest = new Map<string, Lease>();
  readonly #lastSent = new Map<string, Pick<Page, "request" | "url" | "byLink">>();
  #host: SimulatedHost;
  crashes = 0;

  constructor(world: World) {
    this.#world = world;
    this.#host = new SimulatedHost(world, this.#disk);
    for (const slot of SLOTS) for (let n = 0; n < CLIENTS_FOR_A_SLOT; n++) this.#live(slot, {});
  }

  history(): History {
    const effects = [...this.#disk.effects.values()].map(({ id, state }) => ({
      id,
      state,
      request: this.#requestOf.get(id)!,
    }));
    return { version: 1, operations: this.#operations, effects, arrivals: this.#world.arrivals };
  }

  #live(slot: (typeof SLOTS)[number], client: { lease?: Lease }) {
    const world = this.#world;
    if (this.#operations.length >= OPERATIONS_IN_A_RUN) return;
    if (world.chance(1)) this.#crash();
    if (world.chance(1)) world.skew += world.below(1200) - 600;
    // Mostly a client uses the newest lease of its slot, so that runs get work done between the faults.
    if (world.chance(85)) client.lease = this.#latest.get(slot.slot);

    const { lease } = client;
    const roll = world.below(100);
    if (lease === undefined || roll < 4) this.#grant(slot);
    else if (roll < 25) this.#act(lease, roll < 5 ? "release" : roll < 17 ? "renew" : "command");
    else if (roll < 70) this.#send(lease, slot.account ?? slot.slot);
    else this.#decide();
    const rest = (turns: number) =>
      turns === 0 ? this.#live(slot, client) : world.later(() => rest(turns - 1));
    rest(lease === undefined ? 8 : 1 + world.below(4));
  }

  #crash() {
    this.crashes++;
    this.#host.dead = true;
    this.#host = new SimulatedHost(this.#world, this.#disk);
    if (this.#world.chance(90)) this.#latest.clear();
  }

  #grant(slot: (typeof SLOTS)[number]) {
    const world = this.#world;
    const holder = `agent-${world.tick()}`;
    const claims = (world.chance(15) ? [`${RECORDS}/${world.pick(NAMES)}`] : []) as Claim[];
    const id = `lane-${world.tick()}`;
    const op = this.#call({ kind: "grant", lane: id, slot: slot.slot, holder }, (host, reply) =>
      host.grant({ id, ...slot, claims }, holder, (ok, lease) =>
        reply(ok, () => {
          Object.assign(op, { lane: lease!.lane, granted: lease!.epoch });
          this.#latest.set(slot.slot, lease!);
        }),
      ),
    );
  }

  #act(own: Lease, kind: "renew" | "release" | "command") {
    const newest = this.#latest.get(own.slot) ?? own;
    const lease = this.#world.chance(30) ? { ...newest, holder: own.holder } : own;
    if (kind === "release" && lease.holder === newest.holder) this.#latest.delete(own.slot);
    this.#call({ kind, ...lease }, (host, reply) => host.act(kind, lease, (ok) => reply(ok)));
  }

  #send(lease: Lease, user: string) {
    const world = this.#world;
    const id = `effect-${world.tick()}`;
    const retried = world.chance(45) ? this.#lastSent.get(user) : undefined;
    const sent = retried ?? {
      request: `${user}-${world.tick()}`,
      url: new URL(`${RECORDS}/${world.pick(NAMES)}/save`),
      byLink: world.chance(20),
    };
    this.#lastSent.set(user, sent);
    this.#requestOf.set(id, sent.request);
    const op = this.#invoke({ kind: "send", ...lease, request: sent.request });
    const host = this.#host;
    const page: Page = {
      id,
      ...sent,
      gone: false,
      hear: (result) => {
        if (!page.gone) Object.assign(op, { result, endedAt: world.tick() });
        page.gone = true;
      },
    };
    const giveUp = () => {
      if (page.gone || host.dead) return;
      page.hear("unknown");
      host.abandon(page);
    };
    world.later(() => {
      if (host.dead) return;
      host.send(lease, page, world.chance(20) ? "approve" : world.chance(5) ? "none" : "allow");
      if (world.chance(25)) world.later(() => world.later(giveUp));
    });
  }

  #decide() {
    const world = this.#world;
    const undecided = this.#host.ledger
      .open()
      .filter(({ state, hearing }) => state !== "in-flight" && !hearing);
    if (undecided.length === 0) return;
    const { id, lane, slot, epoch, state } = world.pick(undecided);
    const request = this.#requestOf.get(id)!;
    if (state !== "held") {
      const outcome = world.arrivals.some((arrival) => arrival.request === request)
        ? "applied"
        : "not-applied";
      this.#call({ kind: "reconcile", lane, slot, request }, (host, reply) =>
        host.reconcile(id, outcome, (ok) => reply(ok)),
      );
    } else if (world.chance(75)) {
      this.#call({ kind: "approve", lane, slot, epoch, request }, (host, reply) =>
        host.decide("approve", id, (ok) => reply(ok)),
      );
    } else this.#host.decide(world.pick(["deny", "time-out"] as const), id, () => {});
  }

  /** An API call. It is delayed both ways, and stays unknown if the host dies or the reply is lost. */
  #call(
    fields: Invocation,
    serve: (host: SimulatedHost, reply: (ok: boolean, onOk?: () => void) => void) => void,
  ) {
    const world = this.#world;
    const op = this.#invoke(fields);
    const host = this.#host;
    const reply = (ok: boolean, onOk?: () => void) => {
      if (world.chance(5)) return;
      world.later(() => {
        Object.assign(op, { result: ok ? "ok" : "fail", endedAt: world.tick() });
        if (ok) onOk?.();
      });
    };
    world.later(() => host.dead || serve(host, reply));
    return op;
  }

  #invoke(fields: Invocation) {
    const op: Operation = { ...fields, invokedAt: this.#world.tick(), result: "unknown" };
    this.#operations.push(op);
    return op;
  }
}

/** Simulates at least `operations` operations with no fault planted, and throws at the first broken guarantee. */
export async function simulateMany(operations: number, seed: number) {
  const tally: Record<string, number> = {};
  const count = (name: string, more = 1) => void (tally[name] = (tally[name] ?? 0) + more);
  const holds = fc.asyncProperty(runs, async (run) => {
    const { history, findings, crashes } = await simulate(run);
    for (const [guarantee, finding] of Object.entries(findings)) {
      if (finding.result === "broken") throw new Error(`${guarantee}: ${finding.witness.sentence}`);
      if (finding.result === "holds") count(`runs that exercised ${guarantee}`);
    }
    count("operations", history.operations.length);
    count("arrivals", history.arrivals.length);
    count("crashes", crashes);
    for (const { state } of history.effects) count(`effects ${state}`);
  });
  await fc.assert(holds, { seed, numRuns: Math.ceil(operations / OPERATIONS_IN_A_RUN), endOnFailure: true });
  return tally;
}
