import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as pause } from "node:timers/promises";

export interface DelayRelay {
  readonly port: number;
  close(): Promise<void>;
}

/**
 * A TCP relay to a loopback port that acts as a network with this round trip, and with no limit on its bandwidth.
 * Loopback connects at once, so a new connection's first bytes also wait out the round trip of its handshake.
 */
export async function startDelayRelay(target: number, roundTripMs: number): Promise<DelayRelay> {
  const sockets = new Set<Socket>();
  const options = { allowHalfOpen: true, noDelay: true };
  const server = createServer(options, (near) => {
    const far = connect({ ...options, host: "127.0.0.1", port: target });
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => undefined).once("close", () => sockets.delete(socket));
    }
    carry(near, far, roundTripMs / 2, performance.now() + roundTripMs);
    carry(far, near, roundTripMs / 2, 0);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}

/** Passes everything on in order, `ms` after it came. Nothing sets out before `notBefore`. */
function carry(from: Socket, to: Socket, ms: number, notBefore: number): void {
  let last = Promise.resolve();
  const later = (act: () => unknown): void => {
    const due = Math.max(performance.now(), notBefore) + ms;
    last = last.then(async () => {
      while (performance.now() < due) await pause(due - performance.now());
      act();
    });
  };
  from.on("data", (chunk: Buffer) => later(() => to.write(chunk)));
  from.on("end", () => later(() => to.end()));
  from.on("close", () => later(() => to.destroySoon()));
}
