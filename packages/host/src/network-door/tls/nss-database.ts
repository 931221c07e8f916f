import type { X509Certificate } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TrustStores } from "@laneproof/core";
import { parsed } from "../../http/certificates.ts";
import { keepLatest } from "../../runtime/keep-latest.ts";

/** A `peer` is trusted as a server's own certificate, and not to issue others. One that is `stored` may only link a chain. */
export type Standing = "anchor" | "peer" | "stored" | "distrusted";

export interface StoredCertificate {
  readonly certificate: X509Certificate;
  readonly standing: Standing;
}

/** A column is named for its PKCS#11 attribute. Trust for TLS servers has NSS's own attribute, or that of PKCS#11 3.2. */
const COLUMN = {
  class: "a0",
  der: "a11",
  issuer: "a81",
  serial: "a82",
  trust: "ace536358",
  newTrust: "a62c",
};
const CERTIFICATE_CLASS = "00000001";
const STANDINGS: Record<string, Standing> = {
  ce534351: "peer",
  ce534352: "anchor",
  ce53435a: "distrusted",
  "00000001": "peer",
  "00000002": "anchor",
  "00000003": "distrusted",
};

const READ = new Map<string, Promise<StoredCertificate[]>>();
const MOST_READ = 16;

/** What a user's Chromium has in its NSS database, on Linux. A database that cannot be read has nothing. */
export async function nssCertificates(stores: TrustStores): Promise<StoredCertificate[]> {
  const read = async (file: string): Promise<StoredCertificate[]> => {
    const key = `${file} ${statSync(file).mtimeMs}`;
    return keepLatest(READ, MOST_READ, key, () => readDatabase(file)).catch((error: unknown) => {
      READ.delete(key);
      throw error;
    });
  };
  return (await Promise.all(databasesOf(stores).map((file) => read(file).catch(() => [])))).flat();
}

/** Chromium uses the XDG folder only if the older one is not there. A snap has a home of its own. */
function databasesOf({ HOME, XDG_DATA_HOME }: TrustStores): string[] {
  if (!HOME) return [];
  const inHome = (home: string, data?: string): string[] =>
    [join(home, ".pki"), join(data || join(home, ".local", "share"), "pki")]
      .map((folder) => join(folder, "nssdb", "cert9.db"))
      .filter((file) => existsSync(file))
      .slice(0, 1);
  return [...inHome(HOME, XDG_DATA_HOME), ...inHome(join(HOME, "snap", "chromium", "current"))];
}

async function readDatabase(file: string): Promise<StoredCertificate[]> {
  const { readForeignTable } = await import("@laneproof/store");
  const rows = readForeignTable(file, "nssPublic");
  type Row = (typeof rows)[number];
  const bytes = (value: unknown): Buffer => Buffer.from((value ?? []) as Uint8Array);
  const hex = (row: Row, column: string): string => bytes(row[column]).toString("hex");
  const idOf = (row: Row): string => `${hex(row, COLUMN.issuer)} ${hex(row, COLUMN.serial)}`;
  const standings = new Map<string, Standing>();
  for (const row of rows) {
    const standing = STANDINGS[hex(row, COLUMN.newTrust)] ?? STANDINGS[hex(row, COLUMN.trust)];
    if (standing && standings.get(idOf(row)) !== "distrusted") standings.set(idOf(row), standing);
  }
  const held = rows.filter((row) => hex(row, COLUMN.class) === CERTIFICATE_CLASS);
  return held.flatMap((row) =>
    parsed([bytes(row[COLUMN.der])]).map((certificate) => {
      const standing = standings.get(idOf(row)) ?? "stored";
      return { certificate, standing: standing === "anchor" && !certificate.ca ? "stored" : standing };
    }),
  );
}
