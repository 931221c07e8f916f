import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type Server } from "node:net";

/** One port number on one loopback address, for both TCP and UDP. */
export interface Binding {
  readonly address: string;
  readonly port: number;
  readonly tcp: Server;
  readonly udp: UdpSocket;
}

const ATTEMPTS = 20;

/**
 * Binds one free port number on 127.0.0.1 and, where the machine has it, on ::1. Chromium tries ::1 first
 * for `*.localhost`, so listening on 127.0.0.1 alone would miss datagrams.
 */
export async function bindLoopback(): Promise<[Binding, ...Binding[]]> {
  for (let attempt = 1; ; attempt++) {
    let v4: Binding | undefined;
    try {
      v4 = await bind("127.0.0.1", 0);
      return [v4, await bind("::1", v4.port)];
    } catch (error) {
      // Windows answers EACCES for ports in its reserved ranges.
      const taken = ["EADDRINUSE", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "");
      if (v4 && !taken) return [v4];
      if (v4) await unbind(v4);
      if (!taken || attempt === ATTEMPTS) throw error;
    }
  }
}

async function bind(address: string, wanted: number): Promise<Binding> {
  const tcp = createServer({ noDelay: true });
  const udp = createSocket(address === "::1" ? "udp6" : "udp4");
  try {
    await once(tcp.listen(wanted, address), "listening");
    const { port } = tcp.address() as { port: number };
    await once(udp.bind(port, address), "listening");
    return { address, port, tcp, udp };
  } catch (error) {
    tcp.close();
    udp.close();
    throw error;
  }
}

export async function unbind({ tcp, udp }: Binding): Promise<void> {
  await Promise.all([once(tcp.close(), "close"), once(udp.close(), "close")]);
}
