import type { ProxyAccess } from "../http/request.ts";
import { Exchange, type ExchangeContext } from "./exchange.ts";
import type { Gate } from "./gate.ts";
import type { DoorIdentity } from "./identity.ts";
import { KeptPdfs } from "./kept-pdfs.ts";
import { Listener } from "./listener.ts";
import { DoorPassword } from "./password.ts";
import type { UpstreamOptions } from "./route.ts";
import { trusting } from "./tls/context.ts";
import { Upstream } from "./upstream.ts";

const EFFECT_DEADLINE_MS = 300_000;

interface NetworkDoorOptions {
  readonly identity: DoorIdentity;
  readonly gate: Gate;
  readonly upstream: UpstreamOptions;
  /** How long after an effect's last byte its response may take to start, before it counts as lost. Default: 5 minutes. */
  readonly effectDeadlineMs?: number;
}

/** One lane's proxy. Everything that the lane's browser sends passes it. */
export interface NetworkDoor {
  readonly port: number;
  /** For `Target.createBrowserContext`, together with `proxyBypassList: "<-loopback>"`. */
  readonly access: ProxyAccess;
  readonly pdfs: KeptPdfs;
  /** Loads the keys and roots that the first HTTPS request would otherwise wait for. */
  prepare(): void;
  /** Gives the door its lane's own certificates and proxy. No connection that it had is used again. */
  useUpstream(settings: UpstreamOptions): void;
  /** Ends every WebSocket and read. Admitted effects carry on, and their pages get the responses. */
  cut(): void;
  /** Ends the reads and WebSockets that policy no longer allows. */
  reconsider(): void;
  /**
   * Stops listening and closes the browser's connections, but still awaits the responses of effects that have left. Dispose
   * of the lane's pages first: the port is then free for another lane's door.
   */
  shut(): void;
  /** Ends everything. Resolves once every `admit` has settled and every permit has had its `ended`. */
  close(): Promise<void>;
}

export async function openNetworkDoor(options: NetworkDoorOptions): Promise<NetworkDoor> {
  const { identity, gate, effectDeadlineMs = EFFECT_DEADLINE_MS } = options;
  const upstreamOf = (settings: UpstreamOptions): Upstream =>
    new Upstream({
      ...settings,
      isOwnPort: (candidate) => candidate === port || settings.isOwnPort(candidate),
    });
  const pdfs = new KeptPdfs(gate);
  let context: ExchangeContext = { gate, pdfs, upstream: upstreamOf(options.upstream), effectDeadlineMs };
  let trust: UpstreamOptions = options.upstream;
  const exchanges = new Map<Exchange, Promise<unknown>>();
  const password = new DoorPassword();
  const listener = new Listener(identity, password, (downstream) => {
    const exchange = new Exchange(downstream, context);
    exchanges.set(
      exchange,
      exchange.run().then(() => exchanges.delete(exchange)),
    );
  });
  const port: number = await listener.listen();

  return {
    port,
    pdfs,
    access: {
      proxyServer: `http://127.0.0.1:${port}`,
      username: password.username,
      password: password.password,
    },
    prepare: () => {
      listener.prepare();
      trusting(trust);
    },
    useUpstream: (settings) => {
      context.upstream.close();
      trust = settings;
      context = { ...context, upstream: upstreamOf(settings) };
    },
    cut: () => exchanges.forEach((_done, exchange) => exchange.cut()),
    reconsider: () => exchanges.forEach((_done, exchange) => exchange.reconsider()),
    shut: () => listener.close(),
    close: async () => {
      listener.close();
      for (const exchange of exchanges.keys()) exchange.end();
      context.upstream.close();
      await Promise.all(exchanges.values());
      pdfs.clear();
    },
  };
}
