import type { X509Certificate } from "node:crypto";

/** As in Chromium. */
const MOST_FETCHES = 5;
/** A server chooses the certificates, and must not choose how long the search takes. */
const MOST_SIGNATURE_CHECKS = 100;

/** What links a server's certificate to an authority that is trusted. */
export interface IssuerPath {
  readonly anchor: X509Certificate;
  /** None of them is self-signed, so OpenSSL takes none for an anchor. */
  readonly intermediates: readonly X509Certificate[];
}

interface Search {
  readonly anchors: readonly X509Certificate[];
  /** Certificates that may link a chain, and that nobody vouches for. */
  readonly known: readonly X509Certificate[];
  readonly distrusted: readonly X509Certificate[];
  /** Never rejects. */
  fetch(url: string): Promise<X509Certificate[]>;
}

/**
 * Looks for a chain of signatures from a server's certificate to an anchor, and downloads issuers only while there is none.
 * It only proposes: OpenSSL judges the chain, with its constraints, in the next handshake.
 */
export async function findIssuerPath(leaf: X509Certificate, search: Search): Promise<IssuerPath | undefined> {
  const isUsable = (one: X509Certificate): boolean => isCurrent(one) && !isDistrusted(search.distrusted, one);
  const mayLink = (one: X509Certificate): boolean => one.ca && !one.checkIssued(one) && isUsable(one);
  const anchors = search.anchors.filter(isUsable);
  const links = search.known.filter(mayLink);
  // OpenSSL ends a chain at a server's own certificate only if that is self-signed.
  if (leaf.issuer === leaf.subject && includes(anchors, leaf)) return { anchor: leaf, intermediates: [] };

  let checks = 0;
  const issued = (issuer: X509Certificate, child: X509Certificate): boolean =>
    child.checkIssued(issuer) && (checks += 1) <= MOST_SIGNATURE_CHECKS && child.verify(issuer.publicKey);
  const fetched = new Set<string>();
  for (;;) {
    /** Each certificate that has been reached, with the intermediates up to it. */
    const reached = new Map<X509Certificate, X509Certificate[]>([[leaf, []]]);
    for (const [child, intermediates] of reached) {
      const anchor = anchors.find((one) => issued(one, child));
      if (anchor) return { anchor, intermediates };
      for (const link of links)
        if (!reached.has(link) && issued(link, child)) reached.set(link, [...intermediates, link]);
    }
    const url = [...reached.keys()]
      .reverse()
      .flatMap(issuerUrls)
      .find((one) => !fetched.has(one));
    if (url === undefined || fetched.size === MOST_FETCHES) return undefined;
    fetched.add(url);
    links.push(...(await search.fetch(url)).filter(mayLink));
  }
}

export function includes(certificates: readonly X509Certificate[], wanted: X509Certificate): boolean {
  return certificates.some(({ raw }) => raw.equals(wanted.raw));
}

/** By issuer and serial number, as in NSS: anybody can give an ECDSA signature other bytes that are as valid. */
export function isDistrusted(distrusted: readonly X509Certificate[], wanted: X509Certificate): boolean {
  return distrusted.some((one) => one.issuer === wanted.issuer && one.serialNumber === wanted.serialNumber);
}

/** Whether a server's certificate is one that a path leads from. */
export function leadsFrom({ anchor, intermediates }: IssuerPath, leaf: X509Certificate): boolean {
  return leaf.raw.equals(anchor.raw) || leaf.verify((intermediates[0] ?? anchor).publicKey);
}

export function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
}

/** Node writes a URL that has special characters as JSON. */
function issuerUrls({ infoAccess }: X509Certificate): string[] {
  return [...(infoAccess ?? "").matchAll(/^CA Issuers - URI:(.+)$/gm)].map(([, url = ""]) =>
    url.startsWith('"') ? (JSON.parse(url) as string) : url,
  );
}
