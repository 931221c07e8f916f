import { X509Certificate } from "node:crypto";
import type { Socket } from "node:net";
import { type DetailedPeerCertificate, rootCertificates, type SecureContext, type TLSSocket } from "node:tls";
import type { ClientCertificate } from "@laneproof/core";
import { ignore, type Signal } from "../../runtime/signals.ts";
import { parsed } from "../../http/certificates.ts";
import { keepLatest } from "../../runtime/keep-latest.ts";
import {
  findIssuerPath,
  includes,
  isCurrent,
  isDistrusted,
  type IssuerPath,
  leadsFrom,
} from "./issuer-path.ts";
import { nssCertificates, type Standing } from "./nss-database.ts";
import { systemRoots } from "./system-roots.ts";
import { contextOf, givenRoots, marked, type Trust, trusting, usualRoots } from "./context.ts";
import { untrusted } from "./failures.ts";
import { isFor, type Resumption, type Shaken, shakeHands, type Shown } from "./handshake.ts";

const MOST_SERVERS = 256;
const MOST_ISSUERS = 64;
const MOST_SHOWN = 16;
const MOST_FULL_READS = 16;
const WRONG_NAME = "ERR_TLS_CERT_ALTNAME_INVALID";
const DISTRUSTED = "CERT_REJECTED";
const NO_ISSUER = "UNABLE_TO_GET_ISSUER_CERT_LOCALLY";

let bundledRoots: X509Certificate[] | undefined;

export interface TlsPeer {
  readonly url: URL;
  /** A proxy gets no client certificate, even at an origin that has one. */
  readonly role: "server" | "proxy";
  readonly protocols: string[];
  readonly signal: Signal;
  /** Opens another connection each time. */
  connect(): Promise<Socket>;
  /** Downloads a missing issuer. It never rejects. */
  fetch(url: string): Promise<X509Certificate[]>;
}

interface Server extends Resumption {
  /** Set if the usual one does not do: it has a client certificate, or the chain that was found for this server. */
  context?: SecureContext;
  /** The chain in `context`, if one was found. */
  path?: IssuerPath;
}

type Held = Record<Standing, X509Certificate[]>;

/** One lane's TLS to servers. What it learns, from sessions to downloaded issuers, no other lane gets. */
export class LaneTls {
  readonly #trust: Trust;
  readonly #servers = new Map<string, Server>();
  #downloaded: X509Certificate[] = [];
  #fullReads = 0;
  #held: Promise<Held> | undefined;
  #anchors: Promise<X509Certificate[]> | undefined;

  constructor(trust: Trust) {
    this.#trust = trust;
  }

  /** The usual roots come first. Other authorities and missing issuers are looked for only if those fail. */
  async secure(peer: TlsPeer): Promise<TLSSocket> {
    const held = await (this.#held ??= this.#readHeld());
    const server = keepLatest(
      this.#servers,
      MOST_SERVERS,
      `${peer.role} ${peer.url.origin}`,
      (): Server => ({}),
    );
    const client = peer.role === "server" ? this.#clientFor(peer.url) : undefined;
    if (client) server.context ??= contextOf(usualRoots(this.#trust, held.distrusted), client);

    let shaken = await this.#shake(peer, server, held, client);
    if (shaken.kind === "refused" && shaken.problem !== WRONG_NAME) {
      const chain = parsed(chainOf(shaken.certificate));
      const path =
        (await this.#findPath(chain, peer, held)) ?? (await this.#findAmongAllSent(chain, peer, held));
      if (path) {
        // The server may show another chain to this anchor in its next handshake.
        const rejected = held.distrusted.map((one) => marked(one, "rejected"));
        server.context = contextOf(
          [marked(path.anchor, "trusted"), ...rejected, ...path.intermediates.map(String)],
          client,
        );
        server.path = path;
        shaken = await this.#shake(peer, server, held, client);
      }
    }
    if (shaken.kind === "secured") return shaken.socket;
    throw untrusted(peer.url, shaken.problem, fingerprintOf(shaken.certificate));
  }

  async #shake(peer: TlsPeer, server: Server, held: Held, client?: ClientCertificate): Promise<Shaken> {
    const context = server.context ?? trusting(this.#trust, held.distrusted);
    const { path } = server;
    // Node trusts the authorities in a PKCS#12 file. So OpenSSL's word counts only with a known chain to a real anchor.
    const unproven = ({ raw }: DetailedPeerCertificate): string | undefined =>
      client?.pfx === undefined || (path && parsed([raw]).some((leaf) => leadsFrom(path, leaf)))
        ? undefined
        : NO_ISSUER;
    return shakeHands(await peer.connect(), {
      ...peer,
      context,
      hasClientCertificate: client !== undefined,
      memory: server,
      judge: ({ certificate, problem }) =>
        this.#judge(peer.url, { certificate, problem: problem ?? unproven(certificate) }, held),
    });
  }

  #judge(url: URL, { certificate, problem }: Shown, { peer, distrusted }: Held): string | undefined {
    const shown = fingerprintOf(certificate);
    if (shown === undefined) return NO_ISSUER;
    const { acceptCertificates = [] } = this.#trust;
    if (acceptCertificates.some(({ origin, sha256 }) => origin === url.origin && sha256 === shown))
      return undefined;
    const isShown = ({ raw }: X509Certificate): boolean => raw.equals(certificate.raw);
    if (distrusted.length > 0 && isDistrusted(distrusted, new X509Certificate(certificate.raw)))
      return DISTRUSTED;
    if (problem !== undefined && !peer.some((one) => isShown(one) && isCurrent(one))) return problem;
    return isFor(certificate, url) ? undefined : WRONG_NAME;
  }

  /**
   * Node's chain of a server leaves out certificates that are out of order, or that have a twin. Its list of them all leaks
   * each one (Node 20), so that is the last resort, and a lane has only a few.
   */
  async #findAmongAllSent(
    chain: X509Certificate[],
    peer: TlsPeer,
    held: Held,
  ): Promise<IssuerPath | undefined> {
    if (chain.length < 2 || this.#fullReads === MOST_FULL_READS) return undefined;
    this.#fullReads += 1;
    const sent: X509Certificate[] = [];
    await shakeHands(await peer.connect(), {
      ...peer,
      context: trusting(this.#trust, held.distrusted),
      hasClientCertificate: false,
      memory: {},
      judge: () => NO_ISSUER,
      inspect: (socket) => {
        for (let one = socket.getPeerX509Certificate(); one; one = one.issuerCertificate) sent.push(one);
      },
    }).catch(ignore);
    const hasMore = sent.some((one) => !includes(chain, one));
    return hasMore ? this.#findPath(sent.slice(0, MOST_SHOWN), peer, held) : undefined;
  }

  async #findPath(
    [leaf, ...sent]: X509Certificate[],
    peer: TlsPeer,
    held: Held,
  ): Promise<IssuerPath | undefined> {
    if (leaf === undefined || isDistrusted(held.distrusted, leaf)) return undefined;
    return findIssuerPath(leaf, {
      anchors: await (this.#anchors ??= this.#readAnchors(held)),
      known: [...sent, ...held.stored, ...this.#downloaded],
      distrusted: held.distrusted,
      fetch: async (url) => {
        const found = await peer.fetch(url);
        const others = this.#downloaded.filter((one) => !includes(found, one));
        this.#downloaded = [...found, ...others].slice(0, MOST_ISSUERS);
        return found;
      },
    });
  }

  #clientFor(url: URL): ClientCertificate | undefined {
    return this.#trust.clientCertificates?.find(({ origin }) => origin === url.origin);
  }

  /** This is read before the first handshake, since what a user distrusts may be one of the usual roots. */
  async #readHeld(): Promise<Held> {
    const held: Held = { anchor: [], peer: [], stored: [], distrusted: [] };
    const { stores = [], ca = [] } = this.#trust;
    for (const { certificate, standing } of (await Promise.all(stores.map(nssCertificates))).flat()) {
      if (standing !== "distrusted" || !includes(parsed(ca), certificate)) held[standing].push(certificate);
    }
    return held;
  }

  async #readAnchors({ anchor }: Held): Promise<X509Certificate[]> {
    const system = await systemRoots(this.#trust.stores ?? []);
    return [...givenRoots(this.#trust), ...anchor, ...system, ...(bundledRoots ??= parsed(rootCertificates))];
  }
}

/** Node gives an empty object if there is no certificate. */
function fingerprintOf({ fingerprint256 }: Partial<DetailedPeerCertificate>): string | undefined {
  return fingerprint256?.replaceAll(":", "").toLowerCase();
}

/** A self-signed certificate is its own `issuerCertificate`. */
function chainOf(leaf: DetailedPeerCertificate): Buffer[] {
  const chain = new Set<Partial<DetailedPeerCertificate>>([leaf]);
  for (const { issuerCertificate } of chain)
    if (issuerCertificate && chain.size < MOST_SHOWN) chain.add(issuerCertificate);
  return [...chain].flatMap(({ raw }) => (raw ? [raw] : []));
}
