import { EventEmitter } from "node:events";
import { type AuditEvent, type Draft, LaneproofError, openBundle, type SignedPolicy } from "@laneproof/core";
import { type AuditLog, type Enrolment, type PolicyStore, signatureCheckOf } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { digestOf } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Installation {
  readonly policy: SignedPolicy;
  readonly event: AuditEvent;
  readonly enrolment?: Enrolment;
  readonly draft?: Draft;
}

interface InForceParts {
  readonly store: PolicyStore;
  readonly audit: AuditLog;
  readonly device: string;
  readonly clock: () => number;
}

/** The policy that this host obeys now. It outlasts a restart, whatever flags the next host is given. */
export class PolicyInForce {
  /** How many changes have been tried, drafts included. Consoles refresh when it rises. */
  changeCount = 0;
  readonly #parts: InForceParts;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #current: SignedPolicy | undefined;
  #enrolment: Enrolment | undefined;
  #tail: Promise<unknown> = Promise.resolve();
  #latest = 0;
  /** The highest version that is known to be good, and could not be installed. */
  #missed = 0;
  #timer: NodeJS.Timeout | undefined;

  private constructor(parts: InForceParts) {
    this.#parts = parts;
  }

  static async load(parts: InForceParts): Promise<PolicyInForce> {
    const inForce = new PolicyInForce(parts);
    if ((await parts.store.enrolment(parts.device)) !== undefined || (await inForce.#isBehind()))
      await inForce.#load();
    return inForce;
  }

  /** It stays here when it has expired, and then allows nothing. */
  get current(): SignedPolicy | undefined {
    return this.#current;
  }

  get enrolment(): Enrolment | undefined {
    return this.#enrolment;
  }

  /** The time by which expiry is judged. Under one version it never runs back, so nothing expired revives. */
  now(): number {
    return (this.#latest = Math.max(this.#latest, this.#parts.clock()));
  }

  /** Why nobody may act under `current`: a later version, which may have revoked them, is not in force. */
  refusal(): LaneproofError | undefined {
    if (this.#missed <= (this.#current?.edition.version ?? 0)) return undefined;
    return new LaneproofError(
      "STORE_FAILED",
      `This host cannot store version ${this.#missed} of its policy, so no lane may act until it can. Ask the operator to check its store, its audit log and its disk.`,
    );
  }

  /** Shuts every lane until this version, or a later one, is in force. */
  missed(version: number): void {
    if (version <= this.#missed) return;
    this.#missed = version;
    this.#changes.emit("change");
  }

  /** Calls `listener` at each new version and each expiry, until the returned function is called. */
  onChange(listener: () => void): () => void {
    this.#changes.on("change", listener);
    return () => this.#changes.off("change", listener);
  }

  /** Runs changes one at a time, so that each sees what the last one left. */
  serially<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#tail.then(work);
    this.#tail = done.catch(() => undefined).then(() => this.changeCount++);
    return done;
  }

  /** Loads a later version that another host has put in the store. */
  async catchUp(latest?: number): Promise<void> {
    if (await this.#isBehind(latest)) await this.serially(() => this.catchUpSerially());
  }

  async catchUpSerially(): Promise<void> {
    if (!(await this.#isBehind())) return;
    const { edition, bundle } = await this.#load();
    const details = { version: edition.version, ...edition.change, sha256: digestOf(bundle) };
    // It is in force on the other hosts already, so a log that cannot be written does not block it here.
    await this.#parts.audit.append({ kind: "policy.applied", by: "host", details }).catch(alreadyGone);
  }

  /** Call it inside `serially`. When it resolves, every lane obeys the new version. */
  async install({ policy, event, enrolment, draft }: Installation, trace: Trace): Promise<void> {
    const { version, change } = policy.edition;
    const details = { version, ...change, sha256: digestOf(policy.bundle), ...event.details };
    if (enrolment) await this.#auditEnrolment(enrolment, event.by, trace);
    await this.#parts.audit.append({ ...event, details }, trace);
    try {
      await this.#parts.store.add(policy, { enrolment, draft });
    } catch (cause) {
      // Another host may have stored the same version first, or the write may have committed and its reply been lost.
      await this.catchUpSerially().catch(alreadyGone);
      if (this.#current?.bundle === policy.bundle) return;
      const message =
        "The policy could not be stored. Check the host's store and its disk, and look at the policy's status.";
      throw new LaneproofError("STORE_FAILED", message, { cause });
    }
    this.#obey(policy, enrolment ?? this.#enrolment);
  }

  /** Remembers another source for the same key. */
  async moveTo(enrolment: Enrolment, trace: Trace): Promise<void> {
    await this.#auditEnrolment(enrolment, "host", trace);
    await this.#parts.store.enrol(enrolment);
    this.#enrolment = enrolment;
  }

  async close(): Promise<void> {
    await this.#tail;
    clearTimeout(this.#timer);
  }

  async #isBehind(latest?: number): Promise<boolean> {
    return (latest ?? (await this.#parts.store.latestVersion())) > (this.#current?.edition.version ?? 0);
  }

  async #load(): Promise<SignedPolicy> {
    const [bundle = ""] = await this.#parts.store.bundles(1);
    const enrolment = await this.#parts.store.enrolment(this.#parts.device);
    let policy: SignedPolicy;
    try {
      policy = openBundle(Buffer.from(bundle), signatureCheckOf(enrolment?.publicKey ?? ""));
      if (policy.edition.version <= (this.#current?.edition.version ?? 0))
        throw new Error("It is an old one.");
    } catch (cause) {
      const message =
        "The policy in the store was altered. Restore the store from a backup, or use another state folder.";
      throw new LaneproofError("STORE_FAILED", message, { cause });
    }
    this.#obey(policy, enrolment);
    return policy;
  }

  #obey(policy: SignedPolicy, enrolment: Enrolment | undefined): void {
    this.#current = policy;
    this.#enrolment = enrolment;
    this.#latest = 0;
    this.#announce();
  }

  #auditEnrolment({ device, publicKey, source }: Enrolment, by: string, trace: Trace): Promise<void> {
    const details = { device, publicKey, source: source?.replace(/^(https?:.*?)\?.*/s, "$1") ?? null };
    return this.#parts.audit.append({ kind: "device.enrolled", by, details }, trace);
  }

  /** The doors check expiry themselves. The timer is for connections that are already open when something expires. */
  #announce(): void {
    clearTimeout(this.#timer);
    const now = this.now();
    const layers = this.#current ? [this.#current.baseline, ...this.#current.grants.values()] : [];
    const next = Math.min(...layers.map(({ expiresAt }) => expiresAt).filter((time) => time > now));
    if (next !== Infinity)
      this.#timer = setTimeout(() => this.#announce(), Math.min(next - now, LONGEST_TIMER_MS)).unref();
    this.#changes.emit("change");
  }
}
