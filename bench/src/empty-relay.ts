// A program: `empty-relay.js URL [CA]` stands where a door does, and does the least that passes the traffic on.
// It tells its parent its port, and ends with it.
import { once } from "node:events";
import { connect as connectHttp2, createSecureServer } from "node:http2";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { loopbackCertificate } from "./certificate.ts";

const [, , address = "", ca] = process.argv;
const target = new URL(address);
const server = target.protocol === "https:" ? await decrypting() : copying();
await once(server.listen(0, "127.0.0.1"), "listening");
process.once("disconnect", () => process.exit()).send?.((server.address() as AddressInfo).port);

/** Copies bytes, and reads none of them. */
function copying(): Server {
  return createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(target.port), noDelay: true });
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
}

/** Takes each HTTP/2 request out of TLS, as anything must that judges it, and sends it on. */
async function decrypting(): Promise<Server> {
  const upstream = connectHttp2(`https://127.0.0.1:${target.port}`, { ca, servername: target.hostname });
  return createSecureServer(await loopbackCertificate()).on("stream", (near, headers) => {
    const far = upstream.request({ ...headers, ":authority": target.host });
    near.on("error", () => far.destroy());
    far.on("error", () => near.destroy());
    if (!far.writableEnded) near.pipe(far);
    far.once("response", (answer) => {
      if (near.destroyed) return;
      near.respond(answer);
      if (!near.writableEnded) far.pipe(near);
    });
  });
}
