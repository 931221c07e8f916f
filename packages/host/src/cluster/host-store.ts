import { hkdfSync } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { isInDoubt, isPending, LaneproofError, parseJsonFile, type StoredEffect } from "@laneproof/core";
import {
  type Device,
  hasAuditLog,
  openSharedStore,
  openStore,
  parseStoreUrl,
  readIfThere,
  shortfallOf,
  type Store,
  type StoreCheck,
  StoreHead,
  StoreLost,
  withoutPassword,
  writePrivateFile,
} from "@laneproof/store";
import { Type } from "typebox";
import { digestOf } from "../runtime/token.ts";
import { EffectsKey } from "./ledger-key.ts";
import { SharedMembership } from "./shared-membership.ts";

export const SQLITE_FILE = "laneproof.db";

const DEFAULT_TTL_MS = 10_000;
const LEAST_TTL_MS = 1000;
const LEAST_PATIENCE_MS = 6000;

const StoreFileSchema = Type.Object({
  format: Type.Literal("laneproof/store/v1"),
  id: Type.String(),
  url: Type.String(),
});

export interface StoreOptions {
  /**
   * A PostgreSQL URL, to share actors, policy, claims, slot ownership and effects with other hosts.
   * Default: the one that the state folder was last used with, or else SQLite in that folder.
   */
  readonly store?: string;
  /** How long the other hosts wait for this one before they give its slots and claims away. Default: 10 seconds. */
  readonly storeTtlMs?: number;
  /**
   * Keeps readers of a shared store from testing guesses at a request's body. All its hosts need the same.
   * Default: `LANEPROOF_STORE_SECRET`.
   */
  readonly storeSecret?: string;
}

export interface OpenedStore {
  readonly store: Store;
  readonly effectsKey: EffectsKey;
  /** Only with a shared store. */
  readonly membership?: SharedMembership;
}

/**
 * Opens a locked state folder's store. A folder remembers a shared one, because a host that fell back on
 * SQLite would have no policy, and know of no unknown effect. For the same reason it refuses a store that has less
 * than it had, unless that loss is `accepted`, with the highest epoch that was given out.
 */
export async function openHostStore(
  stateDir: string,
  device: Device,
  options: StoreOptions,
  accepted?: { epoch: number },
): Promise<OpenedStore> {
  const [file, sqlite] = [join(stateDir, "store.json"), join(stateDir, SQLITE_FILE)];
  const bytes = await readIfThere(file);
  const remembered = bytes && parseJsonFile(StoreFileSchema, bytes, file);
  const location = options.store ?? remembered?.url;
  const head = accepted ? StoreHead.blank(stateDir) : await StoreHead.read(stateDir);
  const seen = accepted ? undefined : await seenBy(stateDir, device, head, remembered);
  const keepEpochs = async (store: Store, epoch = 0): Promise<void> => {
    const highest = Math.max(epoch, accepted?.epoch ?? 0);
    if (highest > 0) await store.retention.keepEpoch(highest);
  };
  if (location === undefined) {
    if (seen?.shared) {
      throw new StoreLost(
        `This state folder has shared a PostgreSQL store, and ${file}, which names it, is missing. Give --store again.`,
      );
    }
    const store = await openStore(sqlite, inspection(sqlite, seen));
    try {
      await keepEpochs(store);
      await store.reportTo(head);
    } catch (error) {
      await store.close();
      throw error;
    }
    return { store, effectsKey: new EffectsKey(device.key("effects")) };
  }

  const url = parseStoreUrl(location);
  const { storeTtlMs: ttlMs = DEFAULT_TTL_MS, storeSecret = process.env.LANEPROOF_STORE_SECRET ?? "" } =
    options;
  if (!Number.isSafeInteger(ttlMs) || ttlMs < LEAST_TTL_MS)
    throw new LaneproofError("INVALID", `"storeTtlMs" must be a whole number from ${LEAST_TTL_MS} up.`);
  const hadSqlite = seen ? !seen.shared : remembered === undefined && existsSync(sqlite);
  const epochSoFar = hadSqlite ? await leaveSqlite(sqlite, device, inspection(sqlite, seen)) : 0;
  // Identifies the folder, so that a host on a copy of it elsewhere is not taken for this one's restart.
  const home = digestOf(JSON.stringify([device.id, hostname(), stateDir]));
  const store = await openSharedStore(url, {
    home,
    timeoutMs: Math.max(LEAST_PATIENCE_MS, ttlMs / 2),
    inspect: inspection(`at ${withoutPassword(url)}`, hadSqlite ? undefined : seen, {
      meant: remembered?.url === withoutPassword(url) ? undefined : remembered?.url,
    }),
  });
  try {
    const { id, seed, now } = await store.hosts.facts();
    const membership = new SharedMembership(store.hosts, ttlMs, now);
    const derive = (purpose: string): Buffer =>
      Buffer.from(hkdfSync("sha256", `${seed}${storeSecret}`, "", `laneproof/store-${purpose}/v1`, 32));
    if (!(await store.hosts.agreesOn(derive("check").toString("hex")))) {
      throw new LaneproofError(
        "INVALID",
        "LANEPROOF_STORE_SECRET is not what this store's first host had. Set it to that, or unset it if that host had none.",
      );
    }
    await keepEpochs(store, epochSoFar);
    const remember = { format: "laneproof/store/v1", id, url: withoutPassword(url) };
    await writePrivateFile(file, `${JSON.stringify(remember, null, 2)}\n`);
    await store.reportTo(head);
    // This process has the folder's lock, so the host that had it before is dead, and need not be waited for.
    await store.hosts.clearHome();
    // With no secret, whoever reads the store can derive its keys. An effect's values are then for this device alone.
    const forFields = storeSecret === "" ? device.key("effects") : derive("effects");
    return {
      store,
      effectsKey: new EffectsKey(derive("effects"), forFields, storeSecret === ""),
      membership,
    };
  } catch (error) {
    await store.close();
    throw error;
  }
}

type Seen = Partial<NonNullable<StoreHead["seen"]>>;

/** What a folder knows of its store. Nothing if it has never had one. */
async function seenBy(
  stateDir: string,
  device: Device,
  { seen }: StoreHead,
  remembered: { id: string } | undefined,
): Promise<Seen | undefined> {
  // `store.json` is written first, so a kill can leave it with the previous store's `store.head`.
  if (remembered !== undefined)
    return seen?.id === remembered.id ? seen : { id: remembered.id, shared: true };
  return seen ?? ((await hasAuditLog(stateDir, device)) ? { shared: false } : undefined);
}

/** Checks an opened store against what the folder last saw. `meant` is its remembered URL, if another was given now. */
function inspection(name: string, seen: Seen | undefined, { meant }: { meant?: string } = {}): StoreCheck {
  return (found) => {
    const shortfall = seen && shortfallOf(found, seen);
    if (shortfall === undefined) return;
    if (meant === undefined || (typeof found === "object" && found.id === seen?.id))
      throw new StoreLost(`The store ${name} ${shortfall}.`);
    throw new StoreLost(
      `This state folder belongs to the store at ${meant}, and the one ${name} has other contents. Give that store's URL, or use another state folder.`,
      { code: "INVALID" },
    );
  };
}

/** Returns the SQLite store's highest epoch. Throws if it has policy or unsettled effects, which a shared store would lack. */
async function leaveSqlite(path: string, device: Device, inspect: StoreCheck): Promise<number> {
  const local = await openStore(path, inspect);
  const [enrolment, open, epoch] = await Promise.all([
    local.policies.enrolment(device.id),
    local.effects.open(),
    local.lanes.highestEpoch(),
  ]).finally(() => local.close());
  if (enrolment === undefined && !open.some(isUnsettled)) return epoch;
  throw new LaneproofError(
    "INVALID",
    enrolment === undefined
      ? 'This state folder has effects that are not settled, which a shared store would not know of. Start it without --store and reconcile them ("laneproof effects"), or use another state folder.'
      : "This state folder has a policy of its own, which a shared store would not have. Use another state folder.",
  );
}

function isUnsettled(effect: StoredEffect): boolean {
  return isPending(effect) || isInDoubt(effect) || effect.hearing !== undefined;
}
