import { stat } from "node:fs/promises";
import { connect } from "node:net";
import { posix } from "node:path";
import { unescape } from "node:querystring";

/**
 * The address of the user's D-Bus session, on which Linux has its keyring. An MCP client passes no such variable to its
 * servers, so the bus that `remembered` names comes next, and then the usual places.
 */
export async function sessionBus(env: NodeJS.ProcessEnv, remembered?: string): Promise<string | undefined> {
  const given = env.DBUS_SESSION_BUS_ADDRESS;
  if (given) return given;
  const folders = [env.XDG_RUNTIME_DIR || [], `/run/user/${process.getuid?.()}`].flat();
  const usual = folders.map((folder) => `unix:path=${posix.join(folder, "bus")}`);
  for (const address of [remembered ?? [], usual].flat()) if (await isOwnAndAlive(address)) return address;
  return undefined;
}

/** Once a session has ended, another user may put a socket at its place in /tmp. */
async function isOwnAndAlive(address: string): Promise<boolean> {
  const [, kind, escaped = ""] = /^unix:(?:[^;]*,)?(path|abstract)=([^,;]+)/.exec(address) ?? [];
  const name = unescape(escaped);
  // Node cannot connect to another program's abstract socket, whose name it pads. The keyring's library will.
  if (kind !== "path") return kind === "abstract";
  if ((await stat(name).catch(() => undefined))?.uid !== process.getuid?.()) return false;
  const socket = connect(name);
  return new Promise<boolean>((resolve) => {
    socket.once("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}
