import { createHash, generateKeyPairSync, randomUUID, createPublicKey } from "node:crypto";
import { isIP } from "node:net";
import { generate } from "selfsigned";

/** A certificate authority that lives as long as one receiver. Its keys stay in memory. */
export interface Authority {
  readonly ca: string;
  readonly spki: string;
  issue(host: string): Promise<{ key: string; cert: string }>;
}

const HOUR_MS = 3_600_000;

export async function createAuthority(): Promise<Authority> {
  const common = {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - HOUR_MS),
  } as const;
  // The name is unique, so that a client can trust several receivers at once.
  const root = await generate([{ name: "commonName", value: `laneproof receiver ${randomUUID()}` }], {
    ...common,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });
  // All sites share one key, so that a browser that is already running trusts sites added later.
  const keyPair = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  const publicKey = createPublicKey(keyPair.publicKey).export({ type: "spki", format: "der" });
  const sign: Authority["issue"] = async (host) => {
    const name = isIP(host) ? ({ type: 7, ip: host } as const) : ({ type: 2, value: host } as const);
    const { cert } = await generate([{ name: "commonName", value: "laneproof receiver site" }], {
      ...common,
      keyPair,
      ca: { key: root.private, cert: root.cert },
      extensions: [
        { name: "basicConstraints", cA: false },
        { name: "extKeyUsage", serverAuth: true },
        { name: "subjectAltName", altNames: [name] },
      ],
    });
    return { key: keyPair.privateKey, cert };
  };
  // Signing is slow, and one certificate serves every port of a host.
  const issued = new Map<string, ReturnType<typeof sign>>();
  return {
    ca: root.cert,
    spki: createHash("sha256").update(publicKey).digest("base64"),
    issue(host) {
      const identity = issued.get(host) ?? sign(host);
      issued.set(host, identity);
      return identity;
    },
  };
}
