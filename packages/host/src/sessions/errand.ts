import {
  type AuditEvent,
  type Content,
  decideWithin,
  parseRequest,
  describeField,
  type Field,
  LaneproofError,
  requireSameWarrant,
  type Scope,
  type CollectionSet,
  type Warrant,
} from "@laneproof/core";
import type { LaneParts } from "../lane/lane.ts";
import type { ToolCall } from "../tools/tool-call.ts";
import type { Trace } from "../tracing.ts";
import type { Operation } from "./inspection/inspector.ts";

/** One save, list or restore. It begins under one warrant, and every later step checks that this still stands. */
export class Errand {
  readonly parts: LaneParts;
  readonly warrant: Warrant;
  readonly signal: AbortSignal;
  readonly #call: ToolCall;
  readonly #scope: Scope;

  /** Throws unless the caller is a paired actor with `scope`, in the baseline and in its grant. */
  constructor(call: ToolCall, scope: Scope, signal: AbortSignal = call.signal) {
    this.parts = call.desk.lane.parts;
    this.signal = signal;
    this.#call = call;
    this.#scope = scope;
    this.warrant = this.#warrantNow();
  }

  /** Call it after every wait, and with no pause before a step that acts. */
  recheck(): void {
    requireSameWarrant(this.warrant, this.#warrantNow());
    this.signal.throwIfAborted();
  }

  stage<Result>(
    name: "inspection" | "storage" | "preflight" | "native" | "rollback",
    work: (trace: Trace) => Promise<Result> | Result,
  ): Promise<Result> {
    return this.#call.trace.span(`sessions.${name}`, {}, async (trace) => work(trace));
  }

  read(): Promise<CollectionSet> {
    return this.stage("storage", () => this.parts.keeper.file.read());
  }

  /** Why this lane may not open `url` by itself now. A page whose mere loading is an effect is never restored. */
  refusalToOpen(url: string): LaneproofError | undefined {
    const { mandate, terms } = this.parts;
    const decision = decideWithin(
      mandate.authority(),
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
    const { keeper, mandate } = this.parts;
    const settings = mandate.policy?.written.inspection ?? {};
    const blocked = await this.stage("inspection", () =>
      keeper.inspector.blockedFields(operation, contents, settings),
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
  audit(kind: string, details: AuditEvent["details"], trace: Trace = this.#call.trace): Promise<void> {
    const { owner, lane, epoch } = this.warrant;
    const event = {
      kind: `sessions.${kind}`,
      by: `actor:${owner.actor}`,
      details: { lane, epoch, generation: owner.generation, ...details },
    };
    return this.parts.keeper.audit.append(event, trace);
  }

  #warrantNow(): Warrant {
    const { lane, standing } = this.#call.desk;
    const { mandate, tenure } = this.parts;
    const refusal = tenure.refusal(standing) ?? mandate.refusalOfScope(this.#scope);
    const { actor, policy } = mandate;
    if (refusal || !actor || !policy)
      throw refusal ?? new LaneproofError("SCOPE_DENIED", "Saved sessions need a paired actor.");
    const owner = { device: actor.device, actor: actor.actor, generation: actor.generation };
    return { owner, lane: lane.id, epoch: standing.epoch, policy: String(policy.edition.version) };
  }
}
