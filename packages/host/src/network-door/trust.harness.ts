import https from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { onTestFinished } from "vitest";
import { issue } from "./tls/certificates.harness.ts";
import { listen } from "./door.harness.ts";
import { Upstream } from "./upstream.ts";

/** What a lane trusts unless it is given a `ca`. */
export const root = issue("Root");

export async function serve(chain, options = {}, handler = (_request, response) => response.end("ok")) {
  const arrived = [];
  const own = { key: chain[0].key, cert: chain.map(({ cert }) => cert).join(""), ciphers: "ALL:@SECLEVEL=0" };
  const server = https.createServer({ ...own, ...options }, (request, response) => {
    const { socket } = request;
    arrived.push({ client: socket.getPeerCertificate().subject?.CN, resumed: socket.isSessionReused() });
    handler(request, response.setHeader("connection", "close"));
  });
  const { port, sockets } = await listen(server);
  return { server, port, sockets, arrived, origin: `https://site.test:${port}` };
}

/** A server that shows one chain in its first handshake, and another from then on. */
export async function changing(first, later) {
  let handshakes = 0;
  const context = createSecureContext({ key: later[0].key, cert: later.map(({ cert }) => cert).join("") });
  return serve(first, { SNICallback: (_name, use) => use(null, handshakes++ > 0 ? context : undefined) });
}

/** One lane's way to servers. It gives a body, or the message of a failure. */
export function lane(options = {}) {
  const upstream = new Upstream({
    ca: [root.cert],
    resolve: async () => ["127.0.0.1"],
    isOwnPort: () => false,
    ...options,
  });
  onTestFinished(() => upstream.close());
  const request = { method: "GET", path: "/", headers: [], upgrade: false, leaving() {}, earlyHints() {} };
  return (origin) =>
    upstream
      .send(
        { origin: new URL(origin), mayBePrivate: true, upgrade: false },
        { ...request, signal: new AbortController().signal },
        "read",
      )
      .then(
        ({ body }) => text(body),
        ({ message }) => message,
      );
}
