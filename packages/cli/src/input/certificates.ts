import { X509Certificate } from "node:crypto";
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import {
  type AcceptedCertificate,
  type ClientCertificate,
  decodeText,
  LaneproofError,
} from "@laneproof/core";
import {
  type Certificates,
  certificatesIn,
  isInside,
  parseAccepted,
  parseCertificates,
  parseClientCertificate,
  parseHttpsOrigin,
} from "@laneproof/host";
import type { CertificateFlags } from "./certificate-flags.ts";
import { readGiven } from "./files.ts";

const DER_SEQUENCE = 0x30;

interface Place {
  /** Files are found from here. */
  readonly cwd?: string;
  /** Folders that the agent can read through the browser. */
  readonly uploads?: readonly string[];
}

export async function readCertificateFlags(
  flags: CertificateFlags,
  place: Place = {},
): Promise<Certificates> {
  const { cwd = ".", uploads = [] } = place;
  const ca = (flags.ca ?? []).map((file) => readCertificates(resolve(cwd, file), `--ca ${file}`));
  return {
    ca: (await Promise.all(ca)).flat(),
    acceptCertificates: await Promise.all((flags.acceptCert ?? []).map((text) => readAccepted(text, cwd))),
    clientCertificates: await readClientCertificates(flags, { cwd, uploads }),
  };
}

async function readCertificates(file: string, what: string): Promise<string[]> {
  const bytes = await readGiven(file, what);
  const isBinary = bytes[0] === DER_SEQUENCE;
  const text = isBinary ? bytes.toString("latin1") : decodeText(bytes, what);
  const isPem = text.includes("-----BEGIN CERTIFICATE-----");
  const found = isPem ? [] : certificatesIn(isBinary ? bytes : Buffer.from(text));
  return found.length > 0 ? found.map(String) : parseCertificates(text, what);
}

async function readAccepted(text: string, cwd: string): Promise<AcceptedCertificate> {
  const [origin, value] = pairOf("--accept-cert", text, "FILE or ORIGIN=sha256:HEX");
  const what = `--accept-cert for ${origin}`;
  const [, hex] = /^(?:sha-?256(?: fingerprint)?[:=]|(?=(?:[\da-f]{2}:?){32}$))(.*)/i.exec(value) ?? [];
  if (hex !== undefined) return parseAccepted({ origin, sha256: hex }, what);
  const [first = ""] = await readCertificates(resolve(cwd, value), what);
  return parseAccepted({ origin, sha256: new X509Certificate(first).fingerprint256 }, what);
}

async function readClientCertificates(
  flags: CertificateFlags,
  place: Required<Place>,
): Promise<ClientCertificate[]> {
  const certs = byOrigin("--client-cert", flags.clientCert);
  const keys = byOrigin("--client-key", flags.clientKey);
  const passphrases = byOrigin("--client-passphrase-file", flags.clientPassphraseFile);
  const stray = [...keys.keys(), ...passphrases.keys()].find((origin) => !certs.has(origin));
  if (stray !== undefined)
    throw new LaneproofError(
      "INVALID",
      `${stray} has a key or a passphrase, and no certificate. Give --client-cert too.`,
    );

  const clients: ClientCertificate[] = [];
  for (const [origin, file] of certs) {
    const what = `--client-cert for ${origin}`;
    const text = async (flag: string, path?: string): Promise<string | undefined> => {
      const source = `${flag} for ${origin}`;
      if (path === undefined) return undefined;
      const held = await readSecret(path, source, place);
      if (flag === "--client-key" && isDer(held))
        throw new LaneproofError(
          "INVALID",
          `${source} is not PEM. Convert a DER key with "openssl pkey -inform der", and give PKCS#12 to --client-cert.`,
        );
      return decodeText(held, source);
    };
    const bytes = await readSecret(file, what, place);
    const key = await text("--client-key", keys.get(origin));
    const passphrase = (await text("--client-passphrase-file", passphrases.get(origin)))?.split(/\r?\n/)[0];
    const own = !isDer(bytes)
      ? { cert: decodeText(bytes, what) }
      : key === undefined
        ? { pfx: bytes.toString("base64") }
        : { cert: certificatesIn(bytes).join("") };
    clients.push(parseClientCertificate({ origin, ...own, key, passphrase }, what));
  }
  return clients;
}

function isDer(bytes: Buffer): boolean {
  return bytes[0] === DER_SEQUENCE && !bytes.includes("-----BEGIN ");
}

/** No error quotes the path, in case a passphrase or a key was given in its place. */
async function readSecret(path: string, what: string, { cwd, uploads }: Required<Place>): Promise<Buffer> {
  const file = resolve(cwd, path);
  const real = (one: string): Promise<string> => realpath(one).catch(() => one);
  for (const folder of uploads) {
    if (isInside(await real(folder), await real(file)))
      throw new LaneproofError(
        "INVALID",
        `${what} lies in ${folder}, from which the agent may upload. Move it.`,
      );
  }
  return readGiven(file, what).catch((error: unknown) => {
    const { code } = (error as Error).cause as NodeJS.ErrnoException;
    throw new LaneproofError(
      "INVALID",
      `${what} cannot be read (${code}). Give a file's path, and nothing after it.`,
    );
  });
}

function byOrigin(flag: string, texts: readonly string[] = []): Map<string, string> {
  const files = new Map<string, string>();
  for (const [origin, file] of texts.map((text) => pairOf(flag, text, "FILE"))) {
    if (files.has(origin))
      throw new LaneproofError("INVALID", `${flag} was given twice for ${origin}. Give it once.`);
    files.set(origin, file);
  }
  return files;
}

function pairOf(flag: string, text: string, form: string): [origin: string, value: string] {
  const [, origin, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (origin !== undefined && value !== undefined) return [parseHttpsOrigin(origin, flag), value];
  throw new LaneproofError(
    "INVALID",
    `${flag} is for one origin. Write it as ORIGIN=${form}, where ORIGIN is like https://shop.example.`,
  );
}
