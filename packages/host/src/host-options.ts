import type { AcceptedCertificate, ClientCertificate, SpanRecord } from "@laneproof/core";
import type { ListenOptions } from "./api/tls-listener.ts";
import type { StoreOptions } from "./cluster/host-store.ts";
import type { PolicySource } from "./policy/governance.ts";
import type { Retention } from "./retention/settings.ts";

export interface HostOptions extends StoreOptions {
  /** The folder for the host's state. It has one host at a time. */
  readonly stateDir: string;
  /** Default: a free one. */
  readonly port?: number;
  /** Also serves other machines, over TLS. Default: only 127.0.0.1 is listened on. */
  readonly listen?: ListenOptions;
  /** PEM certificates of authorities to trust for upstream servers, beside Node's, the system's and this user's. */
  readonly ca?: readonly string[] | undefined;
  /** Every lane offers each to its origin, except a lane that has `allowPublic` without a login. */
  readonly clientCertificates?: readonly ClientCertificate[] | undefined;
  /** Every lane accepts each from its origin, whatever its issuer, names and dates. */
  readonly acceptCertificates?: readonly AcceptedCertificate[] | undefined;
  /** A signed policy to follow. Default: the one that the state folder already has, if any. */
  readonly policy?: PolicySource;
  /** Shows the browser's windows. Default: false. */
  readonly headed?: boolean;
  /** How long a lane whose lease has expired waits for a handoff before it is released. Default: 5 minutes. */
  readonly graceMs?: number;
  /** The host closes itself after this long without a lane. Default: never. */
  readonly idleMs?: number;
  /** How many never-used contexts to keep ready, so that a lane opens at once. Default: none. */
  readonly spares?: number;
  /** How much history to keep. The state folder remembers each figure that is given, for later hosts there. */
  readonly retention?: Partial<Retention>;
  /** Is told when work that no caller waits for has failed, when a browser was passed over, and when a shared store is lost or back. */
  readonly onProblem?: (message: string) => void;
  /** Resolves a host name to its IP addresses. Default: the system's resolver. */
  readonly resolve?: (hostname: string) => Promise<string[]>;
  /** Where HTTPS_PROXY, HTTP_PROXY and NO_PROXY are read. Default: this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** For a host that one client starts and others share: the certificates here and this process's own authorities apply to no lane. Default: false. */
  readonly onDemand?: boolean;
  /** Is told of each finished span. */
  readonly onSpan?: (span: SpanRecord) => void;
}

export type StopReason = "cancelled" | "crashed";

export interface Host {
  readonly url: string;
  /** With `listen`: the address for other machines. */
  readonly tlsUrl?: string | undefined;
  /** The operator's token. */
  readonly token: string;
  readonly browser: {
    readonly executable: string;
    readonly version: string;
    readonly commandLine: readonly string[];
    readonly sandbox: boolean;
  };
  /** Resolves once the host has stopped, whether by `close` or for being idle. */
  readonly closed: Promise<void>;
  /** Ends every lane with a record, which gives `reason` (default: `cancelled`), then the browser. */
  close(reason?: StopReason): Promise<void>;
}
