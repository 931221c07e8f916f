import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { endianness } from "node:os";
import { promisify } from "node:util";

const ASK_MS = 15_000;
const LOOPBACK = "127.0.0.1";

/** The two ends of a TCP connection on 127.0.0.1. */
interface Ports {
  readonly theirs: number;
  readonly ours: number;
}

/**
 * Whether the other end of a connection that was accepted on 127.0.0.1 belongs to this process's user.
 * False if the operating system cannot say. It takes milliseconds on Linux, and up to a second elsewhere.
 */
export async function isOwnUser({ remoteAddress, remotePort, localPort }: Socket): Promise<boolean> {
  if (remoteAddress !== LOOPBACK || remotePort === undefined || localPort === undefined) return false;
  const ask = process.platform === "linux" ? askProc : process.platform === "win32" ? askWindows : askLsof;
  return ask({ theirs: remotePort, ours: localPort }).catch(() => false);
}

async function askProc({ theirs, ours }: Ports): Promise<boolean> {
  const address = endianness() === "LE" ? "0100007F" : "7F000001";
  const end = (port: number): string => `${address}:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  // An IPv6 socket can be connected to an IPv4 address too, as Java's are.
  for (const table of ["/proc/net/tcp", "/proc/net/tcp6"]) {
    for (const row of (await readFile(table, "latin1")).split("\n")) {
      const [, local, remote, , , , , uid, , inode] = row.trim().split(/\s+/);
      // A socket that its process has closed has no inode, and is listed as root's.
      if (local?.endsWith(end(theirs)) && remote?.endsWith(end(ours)) && inode !== "0")
        return Number(uid) === process.geteuid?.();
    }
  }
  return false;
}

async function askLsof({ theirs, ours }: Ports): Promise<boolean> {
  const own = ["-a", "-u", String(process.geteuid?.()), `-iTCP@${LOOPBACK}:${theirs}`];
  const names = await output("lsof", ["-nP", "-Fn", ...own]);
  return names.split("\n").includes(`n${LOOPBACK}:${theirs}->${LOOPBACK}:${ours}`);
}

async function askWindows({ theirs, ours }: Ports): Promise<boolean> {
  const script = [
    `$id = (Get-NetTCPConnection -LocalAddress ${LOOPBACK} -LocalPort ${theirs} -RemotePort ${ours}).OwningProcess`,
    `$owner = Get-CimInstance Win32_Process -Filter "ProcessId=$id" | Invoke-CimMethod -MethodName GetOwnerSid`,
    "$owner.Sid -eq [Security.Principal.WindowsIdentity]::GetCurrent().User.Value",
  ].join("; ");
  return (
    (await output("powershell", ["-NoProfile", "-NonInteractive", "-Command", script])).trim() === "True"
  );
}

async function output(program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { timeout: ASK_MS, windowsHide: true })).stdout;
}
