import { isDeepStrictEqual } from "node:util";
import { type LaneNetwork, LaneproofError, type LaneTerms } from "@laneproof/core";
import { parseOperatorCertificates } from "../network-door/tls/origin-certificates.ts";
import type { UpstreamOptions } from "../network-door/route.ts";
import { parseProxySettings, type ProxySettings } from "../network-door/connection/upstream-proxy.ts";

interface LaneUpstream {
  readonly upstream: UpstreamOptions;
  /** The lane asked for a proxy, and gets the host's instead. */
  readonly proxyOverruled: boolean;
}

/**
 * A lane's certificates add to its host's. A host's own proxy is the operator's rule for every lane, so it wins. A client
 * certificate is a login, which a lane on the open web has only if it says so.
 */
export function laneUpstream(
  host: UpstreamOptions,
  { proxy = {}, trustStores, ...certificates }: LaneNetwork,
  terms: Pick<LaneTerms, "allowPublic" | "allowPublicWithLogin">,
): LaneUpstream {
  const own = parseOperatorCertificates(certificates, "network.");
  const mayLogIn = !terms.allowPublic || terms.allowPublicWithLogin;
  if (!mayLogIn && own.clientCertificates.length > 0) {
    throw new LaneproofError(
      "INVALID",
      '--allow-public ("allowPublic") is refused together with a client certificate, because the agent could carry what it reads with that to any site. Use two lanes, or accept that with --allow-public-with-login ("allowPublicWithLogin").',
    );
  }
  const [ofHost, ofLane] = [parseProxySettings(host.env ?? {}), parseProxySettings(proxy)];
  return {
    upstream: {
      ...host,
      ca: [...(host.ca ?? []), ...own.ca],
      stores: [...(host.stores ?? []), ...(trustStores ? [trustStores] : [])],
      clientCertificates: mayLogIn ? [...own.clientCertificates, ...(host.clientCertificates ?? [])] : [],
      acceptCertificates: [...own.acceptCertificates, ...(host.acceptCertificates ?? [])],
      env: hasProxy(ofHost) ? host.env : proxy,
    },
    proxyOverruled: hasProxy(ofHost) && hasProxy(ofLane) && !isDeepStrictEqual(plain(ofHost), plain(ofLane)),
  };
}

function hasProxy({ http, https }: ProxySettings): boolean {
  return (http ?? https) !== undefined;
}

function plain({ http, https, exceptions }: ProxySettings): unknown {
  return [exceptions, ...[http, https].map((one) => [one?.url.href, one?.headers])];
}
