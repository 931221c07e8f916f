import { LaneproofError } from "@laneproof/core";

const SERVICE = "laneproof";

/** A locked keyring may ask the person for a password. */
const KEYRING_MS = 60_000;

/** The operating system's store of secrets. A call rejects when it is locked or absent. */
export interface Keyring {
  read(name: string): Promise<string | undefined>;
  write(name: string, secret: string): Promise<void>;
  remove(name: string): Promise<void>;
}

/** The Keychain, the Credential Manager or the Secret Service. Nothing if there is none, or `LANEPROOF_KEYS=file`. */
export async function systemKeyring(env: NodeJS.ProcessEnv = process.env): Promise<Keyring | undefined> {
  const wanted = env.LANEPROOF_KEYS || undefined;
  if (wanted !== undefined && wanted !== "file")
    throw new LaneproofError("INVALID", 'LANEPROOF_KEYS must be "file". Unset it to use the keyring.');
  if (wanted === "file" || (process.platform === "linux" && !env.DBUS_SESSION_BUS_ADDRESS)) return undefined;
  const native = await import("@napi-rs/keyring").catch(() => undefined);
  if (native === undefined) return undefined;
  // Left to itself, the library falls back to the kernel's keyring, which forgets at a reboot.
  const entry = (name: string): InstanceType<typeof native.AsyncEntry> =>
    new native.AsyncEntry(SERVICE, name, { linux: { store: "secret-service" } });
  const deadline = (): AbortSignal => AbortSignal.timeout(KEYRING_MS);
  return {
    read: async (name) => (await entry(name).getPassword(deadline())) ?? undefined,
    write: async (name, secret) => entry(name).setPassword(secret, deadline()),
    remove: async (name) => {
      await entry(name).deleteCredential(deadline());
    },
  };
}
