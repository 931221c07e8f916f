import { execFile } from "node:child_process";
import type { X509Certificate } from "node:crypto";
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import tls from "node:tls";
import { promisify } from "node:util";
import type { TrustStores } from "@laneproof/core";
import { beyondBundled } from "../../http/certificates.ts";

/** Debian and Arch; Fedora; openSUSE; Alpine and the BSDs. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const MOST_FILE_BYTES = 2 ** 23;
const PROGRAM_MS = 10_000;
const WINDOWS_ROOTS = [
  "$no = @(Get-ChildItem Cert:\\CurrentUser\\Disallowed).Thumbprint",
  "Get-ChildItem Cert:\\CurrentUser\\Root, Cert:\\LocalMachine\\Root",
].join("; ");
const WINDOWS_FILTER = [
  "Where-Object { $no -notcontains $_.Thumbprint }",
  "Where-Object { !$_.EnhancedKeyUsageList -or $_.EnhancedKeyUsageList.ObjectId -contains '1.3.6.1.5.5.7.3.1' }",
  "ForEach-Object { '-----BEGIN CERTIFICATE-----'; [Convert]::ToBase64String($_.RawData, 'InsertLineBreaks'); '-----END CERTIFICATE-----' }",
].join(" | ");

/** Where the user of an environment keeps authorities. The paths are absolute, as another process may read them. */
export function trustStoresOf(env: NodeJS.ProcessEnv): TrustStores {
  const absolute = (path?: string): string | undefined => (path ? resolve(path) : undefined);
  return {
    HOME: absolute(env.HOME),
    XDG_DATA_HOME: absolute(env.XDG_DATA_HOME),
    SSL_CERT_FILE: absolute(env.SSL_CERT_FILE),
    SSL_CERT_DIR: env.SSL_CERT_DIR?.split(delimiter).map(absolute).join(delimiter),
  };
}

/** The roots of the system and of OpenSSL's variables, apart from those that come with Node. What cannot be read has none. */
export async function systemRoots(stores: readonly TrustStores[]): Promise<X509Certificate[]> {
  const folders = stores.flatMap(({ SSL_CERT_DIR = "" }) => SSL_CERT_DIR.split(delimiter).filter(Boolean));
  const files = [
    ...stores.flatMap(({ SSL_CERT_FILE }) => SSL_CERT_FILE || []),
    ...(await Promise.all(folders.map(filesIn))).flat(),
  ];
  const texts = await Promise.all([...files.map(textOf), platformRoots().catch(() => [])]);
  return beyondBundled(texts.flat());
}

async function platformRoots(): Promise<string[]> {
  const { platform, env } = process;
  if (platform !== "darwin" && platform !== "win32") return Promise.all(BUNDLES.map(textOf));
  // Not on Linux, where it obeys this process's SSL_CERT_FILE, which may be another run's.
  const { getCACertificates } = tls as { getCACertificates?: (kind: string) => string[] };
  if (getCACertificates) return getCACertificates("system");
  if (platform === "darwin") return keychainRoots();
  const shell = join(env.SystemRoot ?? "C:\\Windows", "System32/WindowsPowerShell/v1.0/powershell.exe");
  return [
    await output(shell, "-NoProfile", "-NonInteractive", "-Command", `${WINDOWS_ROOTS} | ${WINDOWS_FILTER}`),
  ];
}

/** A keychain also holds certificates that nobody trusts, so macOS is asked about each authority. */
async function keychainRoots(): Promise<string[]> {
  const security = (...args: string[]): Promise<string> => output("/usr/bin/security", ...args);
  const keychains = [
    "/Library/Keychains/System.keychain",
    join(homedir(), "Library/Keychains/login.keychain-db"),
  ];
  const held = await Promise.all(
    keychains.map((one) => security("find-certificate", "-a", "-p", one).catch(() => "")),
  );
  const folder = await mkdtemp(join(tmpdir(), "laneproof-roots-"));
  try {
    const roots = beyondBundled(held).filter((one) => one.ca && one.checkIssued(one));
    const asked = roots.map(String).map(async (pem, at) => {
      const file = join(folder, `${at}.pem`);
      await writeFile(file, pem);
      return security("verify-cert", "-p", "ssl", "-l", "-L", "-c", file).then(
        () => pem,
        () => "",
      );
    });
    return await Promise.all(asked);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function output(program: string, ...args: string[]): Promise<string> {
  const options = { timeout: PROGRAM_MS, maxBuffer: MOST_FILE_BYTES, windowsHide: true };
  return (await promisify(execFile)(program, args, options)).stdout;
}

async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

async function textOf(file: string): Promise<string> {
  const found = await stat(file).catch(() => undefined);
  return found?.isFile() && found.size <= MOST_FILE_BYTES ? readFile(file, "utf8").catch(() => "") : "";
}
