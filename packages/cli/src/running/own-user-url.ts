import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { type AddressInfo, connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { digestOf, isOwnUser, newToken } from "@laneproof/host";

const REFUSAL = "HTTP/1.1 401 Unauthorized\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/**
 * A CDP URL that only this process's user can use, and that leads to `cdpUrl`. It is for a host that belongs to
 * another user or machine, and so cannot tell who is calling, and for a lane that is still opening. It keeps no
 * process alive.
 */
export async function ownUserUrl(cdpUrl: string | Promise<string>): Promise<string> {
  const path = `/cdp/${newToken()}`;
  const admits = async ({ url = "", headers, socket }: IncomingMessage): Promise<boolean> =>
    digestOf(url.replace(/\/?(\?.*)?$/, "")) === digestOf(path) &&
    headers.origin === undefined &&
    isOwnUser(socket);
  const server = createServer((_request, response) => response.writeHead(404).end())
    .on("connection", (socket: Socket) => socket.unref())
    .on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      socket.on("error", () => socket.destroy());
      void admits(request).then(async (admitted) =>
        admitted ? forward(request, socket, head, new URL(await cdpUrl)) : socket.end(REFUSAL),
      );
    });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
}

function forward({ headers }: IncomingMessage, client: Socket, head: Buffer, door: URL): void {
  const host = door.hostname.replace(/^\[|\]$/g, "");
  const secure = door.protocol === "wss:";
  const port = Number(door.port || (secure ? 443 : 80));
  const onward = secure
    ? connectTls({ host, port, servername: isIP(host) ? undefined : host })
    : connect(port, host);
  const lines = Object.entries({ ...headers, host: door.host }).map(
    ([name, value]) => `${name}: ${String(value)}`,
  );
  onward.setNoDelay(true).unref();
  onward.write(`GET ${door.pathname} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`);
  onward.write(head);
  onward.on("error", () => client.destroy());
  client.on("close", () => onward.destroy());
  client.pipe(onward).pipe(client);
}
