import { unescape } from "node:querystring";
import { domainToASCII } from "node:url";
import { hostOf, isInRange, isLoopbackHost, LaneproofError, portOf } from "@laneproof/core";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface UpstreamProxy {
  /** Without credentials, so it may be shown. */
  readonly url: URL;
  /** `Proxy-Authorization`, if there are credentials. */
  readonly headers: Readonly<Record<string, string>>;
}

export interface ProxySettings {
  readonly http: UpstreamProxy | undefined;
  readonly https: UpstreamProxy | undefined;
  readonly exceptions: readonly string[];
}

/** Reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY. The lower-case name wins, as it does for curl. */
export function parseProxySettings(env: Environment): ProxySettings {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();
  return {
    http: parseProxy("HTTP_PROXY", read("HTTP_PROXY")),
    https: parseProxy("HTTPS_PROXY", read("HTTPS_PROXY")),
    exceptions: read("NO_PROXY")
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  };
}

export function proxyFor(settings: ProxySettings, origin: URL): UpstreamProxy | undefined {
  // To a proxy, loopback would mean its own machine.
  if (isLoopbackHost(hostOf(origin))) return undefined;
  if (settings.exceptions.some((exception) => covers(exception, origin))) return undefined;
  return origin.protocol === "https:" ? settings.https : settings.http;
}

function parseProxy(name: string, text: string): UpstreamProxy | undefined {
  if (text === "") return undefined;
  const spelled = text.includes("://") ? text : `http://${text}`;
  if (!/^https?:/i.test(spelled) || !URL.canParse(spelled)) {
    // The value is left out because it may hold a password.
    const message = `${name} is not an HTTP proxy's URL. Write it like http://user:password@proxy.example:3128, or unset it. SOCKS is not supported.`;
    throw new LaneproofError("INVALID", message);
  }
  const { origin, username, password } = new URL(spelled);
  const credentials = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
  const headers: Record<string, string> = {};
  if (username !== "" || password !== "") headers["proxy-authorization"] = `Basic ${credentials}`;
  return { url: new URL(origin), headers };
}

function covers(exception: string, origin: URL): boolean {
  const host = hostOf(origin);
  if (exception === "*" || exception === host) return true;
  if (exception.includes("/")) return isInRange(host, exception);
  const [, address, name, port] = /^(?:\[(.+)\]|(?:\*?\.)?([^:]+))(?::(\d+))?$/.exec(exception) ?? [];
  if (port !== undefined && Number(port) !== portOf(origin)) return false;
  if (name === undefined) return address === host;
  const domain = domainToASCII(name);
  return domain !== "" && (host === domain || host.endsWith(`.${domain}`));
}
