// Makes certificates of any shape, with no openssl program.
import { generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "libsql";
import { onTestFinished } from "vitest";

const DAY_MS = 86_400_000;
const hex = (text: string) => Buffer.from(text, "hex");
function der(tag: number, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const oid = (text: string) => der(6, hex(text));
const nameOf = (name: string) => sequence(der(0x31, sequence(oid("550403"), der(12, name))));
const inDays = (days: number) =>
  der(23, new Date(Date.now() + days * DAY_MS).toISOString().replaceAll(/^20|[-:T]|\.\d+/g, ""));
const extension = (id: string, value: Buffer) => sequence(oid(id), der(4, value));

export interface Issued {
  name: string;
  keys: { publicKey: KeyObject; privateKey: KeyObject };
  raw: Buffer;
  cert: string;
  key: string;
  sha256: string;
}

interface Shape {
  /** Default: it signs itself. An issuer's key is ECDSA. */
  by?: Issued;
  /** Default: an authority. */
  names?: string[];
  issuerAt?: string;
  days?: number;
  keys?: Issued["keys"];
  hash?: "sha256" | "sha1";
  serial?: Buffer;
}

export function issue(
  name: string,
  { by, names, issuerAt, days = 2, hash = "sha256", ...shape }: Shape = {},
): Issued {
  const keys = shape.keys ?? generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = sequence(oid(hash === "sha1" ? "2a8648ce3d0401" : "2a8648ce3d040302"));
  const extensions = [
    extension("551d13", names ? sequence() : sequence(hex("0101ff"))),
    names?.length && extension("551d11", sequence(...names.map((one) => der(0x82, one)))),
    issuerAt &&
      extension("2b06010505070101", sequence(sequence(oid("2b06010505073002"), der(0x86, issuerAt)))),
  ];
  const body = sequence(
    hex("a003020102"),
    der(2, hex("01"), shape.serial ?? randomBytes(8)),
    algorithm,
    nameOf(by?.name ?? name),
    sequence(inDays(-3), inDays(days)),
    nameOf(name),
    keys.publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(...extensions.filter((one) => one instanceof Buffer))),
  );
  const raw = sequence(body, algorithm, der(3, hex("00"), sign(hash, body, (by?.keys ?? keys).privateKey)));
  const parsed = new X509Certificate(raw);
  const key = keys.privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  return {
    name,
    keys,
    raw,
    key,
    cert: String(parsed),
    sha256: parsed.fingerprint256.replaceAll(":", "").toLowerCase(),
  };
}

const DATA = oid("2a864886f70d010701");

export function pkcs7(...certificates: Issued[]): Buffer {
  const signed = sequence(
    hex("0201013100"),
    sequence(DATA),
    der(0xa0, ...certificates.map(({ raw }) => raw)),
    hex("3100"),
  );
  return sequence(oid("2a864886f70d010702"), der(0xa0, signed));
}

/** With no passphrase. */
export function pkcs12(own: Issued, ...others: Issued[]): Buffer {
  const data = (content: Buffer) => sequence(DATA, der(0xa0, der(4, content)));
  const bag = (kind: string, value: Buffer) => sequence(oid(`2a864886f70d010c0a01${kind}`), der(0xa0, value));
  const bags = [own, ...others].map(({ raw }) =>
    bag("03", sequence(oid("2a864886f70d01091601"), der(0xa0, der(4, raw)))),
  );
  const key = bag("01", own.keys.privateKey.export({ type: "pkcs8", format: "der" }));
  return sequence(hex("020103"), data(sequence(data(sequence(...bags, key)))));
}

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "laneproof-trust-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The first of certutil's three trust flags. */
const NSS_TRUST = { C: "ce534352", P: "ce534351", p: "ce53435a", "": "ce534353" };

/** A home folder with the columns of an NSS database that matter, as certutil fills them. */
export function homeWith(
  held: [Issued, keyof typeof NSS_TRUST][],
  folder = ".pki",
  home = scratch(),
): string {
  mkdirSync(join(home, folder, "nssdb"), { recursive: true });
  const database = new Database(join(home, folder, "nssdb", "cert9.db"));
  const rows = held.map(
    ([{ raw, sha256 }, trust]) =>
      `INSERT INTO nssPublic VALUES (x'00000001', x'${raw.toString("hex")}', x'00', x'${sha256}', NULL),
      (x'ce534353', NULL, x'00', x'${sha256}', x'${NSS_TRUST[trust]}');`,
  );
  database.exec(
    `PRAGMA synchronous = OFF; CREATE TABLE nssPublic (a0, a11, a81, a82, ace536358); ${rows.join("")}`,
  );
  database.close();
  return home;
}
