import type { LaneNetwork } from "@laneproof/core";
import { addedRoots, type Certificates, parseProxySettings, trustStoresOf } from "@laneproof/host";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] as const;

/** How this process's lane reaches servers: by its flags, and by what its environment says of trust and proxies. */
export function laneNetwork(certificates: Certificates, env: NodeJS.ProcessEnv): LaneNetwork {
  const { ca = [], clientCertificates = [], acceptCertificates = [] } = certificates;
  const { http, https } = parseProxySettings(env);
  const proxy = PROXY_VARIABLES.map((name) => [name, env[name.toLowerCase()] || env[name]] as const);
  return {
    ca: [...ca, ...addedRoots(env)],
    trustStores: trustStoresOf(env),
    clientCertificates: [...clientCertificates],
    acceptCertificates: [...acceptCertificates],
    proxy: (http ?? https) && Object.fromEntries(proxy),
  };
}

/** The environment for a host that will also serve other runs: without this one's proxy, or NODE_TLS_REJECT_UNAUTHORIZED. */
export function hostEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own = /^((HTTPS?|ALL|NO)_PROXY|NODE_TLS_REJECT_UNAUTHORIZED)$/i;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !own.test(name)));
}
