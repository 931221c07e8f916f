import { isDeepStrictEqual } from "node:util";
import type { LaneNetwork } from "@laneproof/core";
import { parseCertificates } from "../network-door/certificates.ts";
import type { UpstreamOptions } from "../network-door/route.ts";
import { parseProxySettings, type ProxySettings } from "../network-door/upstream-proxy.ts";

interface LaneUpstream {
  readonly upstream: UpstreamOptions;
  /** The lane asked for a proxy, and gets the host's instead. */
  readonly proxyOverruled: boolean;
}

/** A lane's certificates add to its host's. A host's own proxy is the operator's rule for every lane, so it wins. */
export function laneUpstream(host: UpstreamOptions, { ca = [], proxy = {} }: LaneNetwork): LaneUpstream {
  const added = ca.flatMap((pem, at) => parseCertificates(pem, `"network.ca[${at}]"`));
  const [ofHost, ofLane] = [parseProxySettings(host.env ?? {}), parseProxySettings(proxy)];
  return {
    upstream: { ...host, ca: [...(host.ca ?? []), ...added], env: hasProxy(ofHost) ? host.env : proxy },
    proxyOverruled: hasProxy(ofHost) && hasProxy(ofLane) && !isDeepStrictEqual(plain(ofHost), plain(ofLane)),
  };
}

function hasProxy({ http, https }: ProxySettings): boolean {
  return (http ?? https) !== undefined;
}

function plain({ http, https, exceptions }: ProxySettings): unknown {
  return [exceptions, ...[http, https].map((one) => [one?.url.href, one?.headers])];
}
