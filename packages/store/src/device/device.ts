import { hkdfSync, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type KeyCustody, LaneproofError, parseJsonFile } from "@laneproof/core";
import { type Static, Type } from "typebox";
import { Chain } from "../audit/chain.ts";
import { readIfThere, writePrivateFile } from "../disk/private-files.ts";
import { type Keyring, systemKeyring } from "./keyring.ts";

const DEVICE_FILE = "device.json";
const KEY_FILE = "device.key";
/** Where the keyring last was, for a process whose environment does not say. */
const BUS_FILE = "keyring-bus";
const KEY_FORM = /^laneproof-key-v1:([0-9a-f]{64})\s*$/;

const DeviceSchema = Type.Object({
  format: Type.Literal("laneproof/device/v1"),
  id: Type.String({ pattern: "^device-[0-9a-f]{16}$" }),
  custody: Type.Enum(["keyring", "file"]),
});
type DeviceFile = Static<typeof DeviceSchema>;

/** A state folder's lasting identity. All of its keys come from one secret, which the keyring or a 0600 file keeps. */
export interface Device {
  readonly id: string;
  readonly custody: KeyCustody;
  /** A 256-bit key, the same each time for one purpose on this device. */
  key(purpose: "audit" | "audit-head" | "effects" | "policy" | "collections" | "secrets"): Buffer;
}

type FindKeyring = (rememberedBus?: string) => Promise<Keyring | undefined>;

/** The folder's device, which is made if there is none. The caller must hold the folder's lock. */
export async function openDevice(
  stateDir: string,
  findKeyring: FindKeyring = systemKeyring,
): Promise<Device> {
  const device = (await findDevice(stateDir, findKeyring)) ?? (await makeDevice(stateDir, findKeyring));
  if (device.custody === "file") return device;
  const before = await rememberedBus(stateDir);
  const bus = (await findKeyring(before))?.bus;
  if (bus !== undefined && bus !== before) await writePrivateFile(join(stateDir, BUS_FILE), `${bus}\n`);
  return device;
}

async function makeDevice(stateDir: string, findKeyring: FindKeyring): Promise<Device> {
  const secret = randomBytes(32);
  const id = idOf(secret);
  const text = `laneproof-key-v1:${secret.toString("hex")}\n`;
  const custody = (await keeps(await findKeyring(), id, text)) ? "keyring" : "file";
  if (custody === "file") await writePrivateFile(join(stateDir, KEY_FILE), text);
  const file: DeviceFile = { format: "laneproof/device/v1", id, custody };
  const device = deviceOf(file, secret);
  // A head with no entry tells the log that it is the device's first, even if this start is killed.
  const chain = new Chain(stateDir, device);
  if (!(await chain.hasLines())) await chain.writeHead(chain.start);
  await writePrivateFile(join(stateDir, DEVICE_FILE), `${JSON.stringify(file, null, 2)}\n`);
  return device;
}

/** The folder's device, if it has one. A key that is out of reach is an error: it is never replaced. */
export async function findDevice(
  stateDir: string,
  findKeyring: FindKeyring = systemKeyring,
): Promise<Device | undefined> {
  const file = await readDeviceFile(stateDir);
  if (file === undefined) return undefined;
  const keyFile = join(stateDir, KEY_FILE);
  const inFile = file.custody === "file";
  const text = await (inFile
    ? readFile(keyFile, "utf8").catch(() => "")
    : fromKeyring(stateDir, file, findKeyring));
  const hex = KEY_FORM.exec(text)?.[1];
  const secret = Buffer.from(hex ?? "", "hex");
  if (hex !== undefined && idOf(secret) === file.id) return deviceOf(file, secret);
  if (!inFile)
    throw outOfReach(stateDir, "which did not give it. Unlock the keyring, or restore it from a backup");
  const message = `${keyFile} is missing or damaged. Restore it from a backup, or use another state folder.`;
  throw new LaneproofError("STORE_FAILED", message);
}

async function fromKeyring(stateDir: string, { id }: DeviceFile, findKeyring: FindKeyring): Promise<string> {
  const keyring = await findKeyring(await rememberedBus(stateDir));
  if (keyring === undefined) {
    throw outOfReach(
      stateDir,
      'and none is within reach. Unset LANEPROOF_KEYS if it is set. On Linux, use the folder once from a terminal of your desktop session, or set DBUS_SESSION_BUS_ADDRESS, for an MCP client under "env" in its configuration',
    );
  }
  const text = await keyring.read(id).catch((cause: unknown) => {
    throw outOfReach(stateDir, "which is locked or not running. Unlock the keyring, and start again", cause);
  });
  return text ?? "";
}

function outOfReach(stateDir: string, why: string, cause?: unknown): LaneproofError {
  const message = `The key of ${stateDir} is in the system's keyring, ${why}. Or use another state folder.`;
  return new LaneproofError("STORE_FAILED", message, { cause });
}

async function rememberedBus(stateDir: string): Promise<string | undefined> {
  return (await readIfThere(join(stateDir, BUS_FILE)).catch(() => undefined))?.toString().trim();
}

/** Where a folder's key is, or would go. It makes no device. */
export async function keyCustodyOf(
  stateDir: string | undefined,
  findKeyring: FindKeyring = systemKeyring,
): Promise<KeyCustody> {
  const known = stateDir === undefined ? undefined : await readDeviceFile(stateDir);
  if (known !== undefined) return known.custody;
  const keyring = await findKeyring();
  const answers = await keyring?.read("probe").then(
    () => true,
    () => false,
  );
  return answers ? "keyring" : "file";
}

/** Takes a folder's key out of the keyring. Call it before deleting a temporary state folder. */
export async function forgetDevice(
  stateDir: string,
  findKeyring: FindKeyring = systemKeyring,
): Promise<void> {
  const file = await readDeviceFile(stateDir);
  if (file?.custody === "keyring") await (await findKeyring(await rememberedBus(stateDir)))?.remove(file.id);
}

async function readDeviceFile(stateDir: string): Promise<DeviceFile | undefined> {
  const path = join(stateDir, DEVICE_FILE);
  try {
    const bytes = await readIfThere(path);
    return bytes && parseJsonFile(DeviceSchema, bytes, path);
  } catch (cause) {
    const message = `${path} cannot be read, or is damaged. Restore it from a backup, or use another state folder.`;
    throw new LaneproofError("STORE_FAILED", message, { cause });
  }
}

/** A keyring counts only if it gives back what it took. */
async function keeps(keyring: Keyring | undefined, name: string, secret: string): Promise<boolean> {
  try {
    await keyring?.write(name, secret);
    return (await keyring?.read(name)) === secret;
  } catch {
    return false;
  }
}

function deviceOf({ id, custody }: DeviceFile, secret: Buffer): Device {
  return { id, custody, key: (purpose) => derive(secret, purpose) };
}

function idOf(secret: Buffer): string {
  return `device-${derive(secret, "id").toString("hex", 0, 8)}`;
}

function derive(secret: Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", `laneproof/${purpose}/v1`, 32));
}
