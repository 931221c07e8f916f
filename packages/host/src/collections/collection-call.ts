import {
  type AuditEvent,
  type CollectionSet,
  type Content,
  decideWithin,
  describeField,
  type Field,
  LaneproofError,
  parseRequest,
  type PlanAuthorization,
  requireSameAuthorization,
  type Scope,
  type Standing,
} from "@laneproof/core";
import type { Lane } from "../lane/lane.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { CollectionStore } from "./collection-store.ts";
import type { Operation } from "./inspection/inspector.ts";

interface Options {
  readonly lane: Lane;
  readonly standing: Standing;
  readonly scope: Scope;
  readonly signal: AbortSignal;
  readonly trace: Trace;
  readonly store: CollectionStore;
}

/** One save, list or restore. Every step checks that the caller, its epoch and the policy version are unchanged. */
export class CollectionCall {
  readonly lane: Lane;
  readonly store: CollectionStore;
  readonly authorization: PlanAuthorization;
  readonly signal: AbortSignal;
  readonly #options: Options;

  /** Throws unless the caller is a paired actor with `scope`, in the baseline and in its grant. */
  constructor(options: Options) {
    this.#options = options;
    this.lane = options.lane;
    this.store = options.store;
    this.signal = options.signal;
    this.authorization = this.#currentAuthorization();
  }

  /** Call it after every `await`, and synchronously before a step that acts. */
  recheck(): void {
    requireSameAuthorization(this.authorization, this.#currentAuthorization());
    this.signal.throwIfAborted();
  }

  stage<Result>(
    name: "inspection" | "storage" | "preflight" | "native" | "rollback",
    work: (trace: Trace) => Promise<Result> | Result,
  ): Promise<Result> {
    return this.#options.trace.span(`sessions.${name}`, {}, async (trace) => work(trace));
  }

  read(): Promise<CollectionSet> {
    return this.stage("storage", () => this.store.file.read());
  }

  /** Why this lane may not open `url` by itself now. A page whose mere loading is an effect is never restored. */
  refusalToOpen(url: string): LaneproofError | undefined {
    const { policy, terms } = this.lane;
    const decision = decideWithin(
      policy.authority(),
      terms,
      parseRequest({ method: "GET", url: new URL(url), purpose: "navigation" }),
    );
    if (decision.kind === "refused") return decision.refusal;
    return decision.kind === "read"
      ? undefined
      : new LaneproofError(
          "EFFECT_DENIED",
          "Loading that page is an effect, by a rule or by the site's own mark.",
        );
  }

  requireDestinations({ tabs }: Content): void {
    tabs.forEach(({ url }, at) => {
      const refusal = this.refusalToOpen(url);
      if (refusal)
        throw new LaneproofError(
          refusal.code,
          `Tab ${at + 1} cannot be opened in this lane. ${refusal.message}`,
        );
    });
  }

  async inspect(operation: Operation, contents: readonly Content[]): Promise<(Field | undefined)[]> {
    const settings = this.lane.policy.signed?.written.inspection ?? {};
    const blocked = await this.stage("inspection", () =>
      this.store.inspector.blockedFields(operation, contents, settings),
    );
    this.recheck();
    return blocked;
  }

  async requireInspected(operation: Operation, content: Content): Promise<void> {
    const [field] = await this.inspect(operation, [content]);
    if (field === undefined) return;
    throw new LaneproofError(
      "INSPECTION_BLOCKED",
      `${describeField(field)} did not pass data-loss inspection, so nothing was done. Do not reword it to get past: leave it out.`,
    );
  }

  /** Entries hold ids and counts, and never a name, title or URL. */
  audit(kind: string, details: AuditEvent["details"], trace: Trace = this.#options.trace): Promise<void> {
    const { owner, lane, epoch } = this.authorization;
    const event = {
      kind: `sessions.${kind}`,
      by: `actor:${owner.actor}`,
      details: { lane, epoch, generation: owner.generation, ...details },
    };
    return this.store.audit.append(event, trace);
  }

  #currentAuthorization(): PlanAuthorization {
    const { lane, standing, scope } = this.#options;
    const refusal = lane.refusal(standing) ?? lane.policy.refusalOfScope(scope);
    const { actor, signed: policy } = lane.policy;
    if (refusal || !actor || !policy)
      throw refusal ?? new LaneproofError("SCOPE_DENIED", "Saved sessions need a paired actor.");
    const owner = { device: actor.device, actor: actor.actor, generation: actor.generation };
    return { owner, lane: lane.id, epoch: standing.epoch, policy: String(policy.edition.version) };
  }
}
