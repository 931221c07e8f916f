import { LaneproofError } from "@laneproof/core";
import { sessionBus } from "./session-bus.ts";

const SERVICE = "laneproof";

/** A locked keyring may ask the person for a password. */
const KEYRING_MS = 60_000;
/** For a process that was not told of its session, as under an MCP client, which would give up first and show no reason. */
const UNATTENDED_MS = 10_000;

/** The operating system's store of secrets. A call rejects when it is locked or absent. */
export interface Keyring {
  /** On Linux, the address of the D-Bus session that it is on. */
  readonly bus?: string | undefined;
  read(name: string): Promise<string | undefined>;
  write(name: string, secret: string): Promise<void>;
  remove(name: string): Promise<void>;
}

/** The Keychain, the Credential Manager or the Secret Service. Nothing if there is none, or `LANEPROOF_KEYS=file`. */
export async function systemKeyring(rememberedBus?: string): Promise<Keyring | undefined> {
  const { env } = process;
  const wanted = env.LANEPROOF_KEYS || undefined;
  if (wanted !== undefined && wanted !== "file")
    throw new LaneproofError("INVALID", 'LANEPROOF_KEYS must be "file". Unset it to use the keyring.');
  if (wanted === "file") return undefined;
  const bus = process.platform === "linux" ? await sessionBus(env, rememberedBus) : undefined;
  if (process.platform === "linux" && bus === undefined) return undefined;
  const waitMs = bus === undefined || env.DBUS_SESSION_BUS_ADDRESS ? KEYRING_MS : UNATTENDED_MS;
  // The library takes the address from nowhere else.
  if (bus !== undefined) env.DBUS_SESSION_BUS_ADDRESS = bus;
  const native = await import("@napi-rs/keyring").catch(() => undefined);
  if (native === undefined) return undefined;
  // Left to itself, the library falls back to the kernel's keyring, which forgets at a reboot.
  const entry = (name: string): InstanceType<typeof native.AsyncEntry> =>
    new native.AsyncEntry(SERVICE, name, { linux: { store: "secret-service" } });
  return {
    bus,
    read: async (name) => (await inTime(waitMs, entry(name).getPassword())) ?? undefined,
    write: async (name, secret) => inTime(waitMs, entry(name).setPassword(secret)),
    remove: async (name) => {
      await inTime(waitMs, entry(name).deleteCredential());
    },
  };
}

/** The library's own signal ends only a call that has not begun. */
function inTime<Result>(ms: number, call: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("The keyring did not answer.")), ms);
    call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
