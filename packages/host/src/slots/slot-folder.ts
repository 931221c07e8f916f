import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  type Binding,
  formatBinding,
  formatOriginPattern,
  isSlotName,
  LaneproofError,
  messageOf,
  parseBinding,
  parseOrigins,
  parseShape,
  SlotFileSchema,
  type SlotName,
  type SlotOwner,
  SlotOwnerSchema,
  type SlotStatus,
} from "@laneproof/core";
import { type Lock, makePrivateFolder, tryLock, writePrivateFile } from "@laneproof/store";
import { doubtAboutProfile, untilProfileIsFree } from "./profile-lock.ts";

/** Who asks for a slot. The next requester's `SLOT_BUSY` message names them. */
export type SlotRequester = Pick<SlotOwner, "holder" | "lane"> & {
  /** The address of its host, if that is another. */
  readonly host?: string;
};

/** The right to use and change a slot. */
export interface SlotHold {
  release(): Promise<void>;
}

/** A slot on disk. Any process may read it. Only the one that holds its lock may change it. */
export class SlotFolder {
  readonly name: SlotName;
  readonly path: string;
  readonly profileDir: string;
  readonly downloadsDir: string;
  readonly #bindingFile: string;
  readonly #lockFile: string;
  readonly #ownerFile: string;

  constructor(stateDir: string, name: SlotName) {
    this.name = name;
    this.path = join(stateDir, "slots", name);
    this.profileDir = join(this.path, "profile");
    this.downloadsDir = join(this.path, "downloads");
    this.#bindingFile = join(this.path, "slot.json");
    // Outside the slot: if removing a slot removed its lock, two processes could lock two files of one name.
    this.#lockFile = join(stateDir, "slot-locks", `${name}.lock`);
    this.#ownerFile = join(stateDir, "slot-locks", `${name}.owner.json`);
  }

  static all(stateDir: string): SlotFolder[] {
    const folder = join(stateDir, "slots");
    const names = existsSync(folder) ? readdirSync(folder).filter(isSlotName) : [];
    return names.toSorted().map((name) => new SlotFolder(stateDir, name));
  }

  /** Nothing if there is no such slot. A profile whose binding cannot be read is never taken for a new slot. */
  binding(): Binding | undefined {
    if (!existsSync(this.#bindingFile) && !existsSync(this.profileDir)) return undefined;
    try {
      const stored: unknown = JSON.parse(readFileSync(this.#bindingFile, "utf8"));
      const { binding, identityProviders = [] } = parseShape(SlotFileSchema, stored, "It");
      return {
        ...parseBinding(binding),
        identityProviders: parseOrigins("identityProviders", identityProviders),
      };
    } catch (cause) {
      throw new LaneproofError(
        "BINDING_MISMATCH",
        `${this.#bindingFile} cannot be read (${messageOf(cause)}), so nobody knows whose logins the slot holds. Nothing was changed. Bind it again with "laneproof slots bind ${this.name}", or remove it.`,
        { cause },
      );
    }
  }

  requireBinding(): Binding {
    const binding = this.binding();
    if (binding) return binding;
    throw this.missing();
  }

  async bind(binding: Binding): Promise<void> {
    await makePrivateFolder(this.downloadsDir);
    const stored = {
      format: "laneproof/slot/v1",
      binding: formatBinding(binding),
      identityProviders: binding.identityProviders.map(formatOriginPattern),
    };
    await writePrivateFile(this.#bindingFile, `${JSON.stringify(stored, null, 2)}\n`);
  }

  /** The profile is deleted first, so that an interrupted removal never leaves logins without their binding. */
  async erase(): Promise<void> {
    for (const path of [this.profileDir, this.path])
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }

  async eraseLock(): Promise<void> {
    if (existsSync(this.#lockFile)) await rm(this.#lockFile, { force: true, maxRetries: 3 });
  }

  /** Takes the slot, or gives nothing if it has an owner. Throws if a browser may still be using its profile. */
  async tryHold(requester: SlotRequester): Promise<SlotHold | undefined> {
    const lock = await this.#tryLock();
    if (lock === undefined) return undefined;
    const release = (): Promise<void> => rm(this.#ownerFile, { force: true }).finally(() => lock.release());
    try {
      await this.announce(requester);
      const doubt = await untilProfileIsFree(this.profileDir);
      if (doubt !== undefined) throw new LaneproofError("SLOT_BUSY", this.#uncertain(doubt));
      return { release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  /** Does `work` as the slot's owner, or throws `SLOT_BUSY`. */
  async holding<Result>(holder: string, work: () => Promise<Result>): Promise<Result> {
    const hold = await this.tryHold({ holder });
    if (hold === undefined) throw this.busy();
    try {
      return await work();
    } finally {
      await hold.release();
    }
  }

  /** The lock alone decides who owns the slot. This note only lets others name the owner. */
  announce(requester: SlotRequester): Promise<void> {
    const owner = {
      format: "laneproof/slot-owner/v1",
      ...requester,
      pid: process.pid,
      since: new Date().toISOString(),
    };
    return writePrivateFile(this.#ownerFile, JSON.stringify(owner));
  }

  busy(owner: SlotRequester | undefined = this.#owner()): LaneproofError {
    const who = owner === undefined ? "another process" : JSON.stringify(owner.holder);
    const where = owner?.lane === undefined ? "" : ` in ${owner.lane}`;
    const host = owner?.host === undefined ? "" : ` on the host at ${owner.host}`;
    return new LaneproofError(
      "SLOT_BUSY",
      `The slot "${this.name}" is held by ${who}${where}${host}. Wait until it is released (a lane can declare "waitMs"). Do not use another account's slot instead.`,
    );
  }

  missing(): LaneproofError {
    return new LaneproofError(
      "UNAVAILABLE",
      `There is no slot "${this.name}". "laneproof slots" lists them, and "laneproof slots bind" makes one.`,
    );
  }

  async status(): Promise<SlotStatus> {
    let known: Omit<SlotStatus, "state"> = { name: this.name, downloadsDir: this.downloadsDir };
    try {
      const binding = this.requireBinding();
      const identityProviders = binding.identityProviders.map(formatOriginPattern);
      known = { ...known, binding: formatBinding(binding), identityProviders };
    } catch (error) {
      return { ...known, state: "uncertain", problem: messageOf(error) };
    }
    // Trying the lock takes it for a moment, so that is done only if an owner file exists.
    const owner = this.#owner();
    const lock = owner && (await this.#tryLock());
    if (owner && !lock) return { ...known, state: "busy", owner };
    lock?.release();
    const doubt = await doubtAboutProfile(this.profileDir);
    if (doubt === undefined) return { ...known, state: "free" };
    return { ...known, state: "uncertain", problem: this.#uncertain(doubt) };
  }

  async #tryLock(): Promise<Lock | undefined> {
    await makePrivateFolder(dirname(this.#lockFile));
    return tryLock(this.#lockFile);
  }

  #owner(): SlotOwner | undefined {
    try {
      const stored: unknown = JSON.parse(readFileSync(this.#ownerFile, "utf8"));
      const { holder, lane, pid, since } = parseShape(SlotOwnerSchema, stored, "The owner");
      return { holder, lane, pid, since };
    } catch {
      return undefined;
    }
  }

  #uncertain(doubt: string): string {
    return `The owner of the slot "${this.name}" is uncertain, so nothing was deleted or ended. ${doubt}`;
  }
}
