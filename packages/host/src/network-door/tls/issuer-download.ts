import type { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import { REDIRECTS } from "../../http/confinement.ts";
import { ignore } from "../../runtime/signals.ts";
import { certificatesIn } from "../../http/certificates.ts";
import type { UpstreamProxy } from "../connection/upstream-proxy.ts";

/** As in Chromium. */
const MOST_BYTES = 64 * 1024;
const MOST_REDIRECTS = 3;

/** Connects to an `http` origin, or rejects if the rules forbid that. */
type Connect = (origin: URL) => Promise<{ readonly socket: Socket; readonly forwarder?: UpstreamProxy }>;

/**
 * Downloads the certificates at an address that a certificate gives for its issuer (AIA). The request holds nothing of the
 * lane. Like Chromium, it speaks only plain HTTP, so one download never needs another.
 */
export async function downloadIssuers(address: string, connect: Connect): Promise<X509Certificate[]> {
  let url = new URL(address);
  for (let redirects = 0; redirects <= MOST_REDIRECTS && url.protocol === "http:"; redirects += 1) {
    const { socket, forwarder } = await connect(new URL(url.origin));
    try {
      const asking = request({
        createConnection: () => socket,
        path: (forwarder ? url.origin : "") + url.pathname + url.search,
        headers: { host: url.host, ...forwarder?.headers },
        insecureHTTPParser: true,
      }).on("error", ignore);
      const [response] = (await once(asking.end(), "response")) as [IncomingMessage];
      const { statusCode = 0, headers } = response.on("error", ignore);
      if (statusCode === 200) return certificatesIn(await bodyOf(response));
      if (!REDIRECTS.has(statusCode) || headers.location === undefined) break;
      url = new URL(headers.location, url);
    } finally {
      socket.destroy();
    }
  }
  return [];
}

async function bodyOf(response: AsyncIterable<Buffer>): Promise<Buffer> {
  let body = Buffer.alloc(0);
  for await (const chunk of response) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MOST_BYTES) throw new Error("the download is too large for a certificate");
  }
  return body;
}
