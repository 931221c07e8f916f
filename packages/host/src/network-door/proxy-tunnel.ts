import type { Socket } from "node:net";
import { Http1Answer } from "./http1/answer.ts";
import { headOf } from "./http1/writing.ts";
import type { UpstreamProxy } from "./connection/upstream-proxy.ts";

/** Sends CONNECT to an upstream proxy, and gives the status of its answer. After a 2xx, the socket is the tunnel. */
export function askForTunnel(socket: Socket, proxy: UpstreamProxy, authority: string): Promise<number> {
  return new Promise((resolve, reject) => {
    const fail = (cause?: unknown): void =>
      reject(
        new Error(`the upstream proxy ${proxy.url.origin} answered CONNECT with no valid head`, { cause }),
      );
    const closed = (): void => fail(socket.errored);
    const answer = new Http1Answer(
      { method: "CONNECT", upgrade: false },
      {
        head: ({ status }) => {
          if (status < 200) return;
          socket.off("readable", read).off("close", closed);
          resolve(status);
        },
        data: () => undefined,
      },
    );
    const read = (): void => {
      const chunk = socket.read() as Buffer | null;
      try {
        if (chunk !== null) answer.take(chunk);
      } catch (error) {
        fail(error);
      }
    };
    if (socket.destroyed) return closed();
    socket.on("readable", read).on("close", closed);
    socket.write(
      headOf(`CONNECT ${authority} HTTP/1.1`, [["Host", authority], ...Object.entries(proxy.headers)]),
    );
  });
}
