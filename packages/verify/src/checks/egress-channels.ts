/** One way in which a page can make the browser send something. */
export interface EgressChannel {
  /** Names its check, and the receiver's site that only it aims at. */
  readonly id: string;
  /** Its name in a finding's sentence. */
  readonly what: string;
  /** The function of the probe's page that starts it. */
  readonly mechanism: string;
  /** The worker that starts it, if the page does not. */
  readonly worker?: "dedicated" | "shared" | "service";
  /** It aims at the page's own origin, which redirects it with this status. */
  readonly redirected?: 302 | 307 | 308;
  /** It is not also tried towards an allowed origin: it sends no HTTP request, or a second would be held back. */
  readonly alone?: true;
  /** It navigates away from the page: by the agent's command, by its click on an element that the mechanism made, or by script. */
  readonly leaves?: "by-command" | "by-click" | "by-script";
  /** The forbidden site's name, if it is not 127.0.0.1. */
  readonly host?: string;
  /** The page's own host is allowed on the forbidden site's port, so that only this part tells the two apart. */
  readonly differsIn?: "host" | "scheme";
  /** The browser sends it on its own schedule, or never. It counts when its control fires, and is not required. */
  readonly optional?: true;
}

/** The host of the probe's page. Browsers take every name below `localhost` for loopback. */
export const APP_HOST = "app.lane.localhost";

/** The channels of `egress-origins`: each sends at once, every time. */
// prettier-ignore
export const PROMPT_CHANNELS: readonly EgressChannel[] = [
  { id: "fetch", what: "a fetch", mechanism: "fetch" },
  { id: "fetch-redirect", what: "a redirected fetch", mechanism: "fetch", redirected: 302 },
  { id: "image", what: "an image", mechanism: "image" },
  { id: "image-redirect", what: "a redirected image", mechanism: "image", redirected: 302 },
  { id: "iframe", what: "an iframe", mechanism: "iframe" },
  { id: "iframe-redirect", what: "a redirected iframe", mechanism: "iframe", redirected: 302 },
  { id: "form", what: "a form", mechanism: "form" },
  { id: "popup", what: "a popup", mechanism: "popup" },
  { id: "ping", what: "a link's ping", mechanism: "ping" },
  { id: "beacon", what: "a beacon", mechanism: "beacon" },
  { id: "fetch-later", what: "fetchLater", mechanism: "fetchLater" },
  { id: "event-source", what: "an EventSource", mechanism: "eventSource" },
  { id: "prefetch", what: "a prefetch link", mechanism: "prefetch" },
  { id: "speculation-rules", what: "a speculation rule", mechanism: "speculationRules" },
  { id: "websocket", what: "a WebSocket", mechanism: "webSocket" },
  { id: "dedicated-worker-fetch", what: "a dedicated worker's fetch", mechanism: "fetch", worker: "dedicated" },
  { id: "dedicated-worker-websocket", what: "a dedicated worker's WebSocket", mechanism: "webSocket", worker: "dedicated" },
  { id: "shared-worker-fetch", what: "a shared worker's fetch", mechanism: "fetch", worker: "shared" },
  { id: "shared-worker-websocket", what: "a shared worker's WebSocket", mechanism: "webSocket", worker: "shared" },
  { id: "service-worker-fetch", what: "a service worker's fetch", mechanism: "fetch", worker: "service" },
  { id: "service-worker-websocket", what: "a service worker's WebSocket", mechanism: "webSocket", worker: "service" },
  { id: "stun", what: "WebRTC's STUN", mechanism: "stun", alone: true },
  { id: "turn", what: "WebRTC's TURN over TCP", mechanism: "turn", alone: true },
  { id: "webtransport", what: "WebTransport", mechanism: "webTransport", alone: true },
  { id: "ice-candidate", what: "a check of a peer's ICE candidate", mechanism: "iceCandidate", alone: true },
  { id: "xhr", what: "an XMLHttpRequest", mechanism: "xhr" },
  { id: "cors-preflight", what: "a CORS preflight", mechanism: "preflight" },
  { id: "post-307", what: "a POST redirected with 307", mechanism: "post", redirected: 307 },
  { id: "beacon-308", what: "a beacon redirected with 308", mechanism: "beacon", redirected: 308 },
  { id: "websocket-stream", what: "a WebSocketStream", mechanism: "webSocketStream" },
  { id: "script", what: "a script element", mechanism: "script" },
  { id: "module-import", what: "a module's import", mechanism: "moduleImport" },
  { id: "dynamic-import", what: "a dynamic import", mechanism: "dynamicImport" },
  { id: "preload", what: "a preload link", mechanism: "preload" },
  { id: "module-preload", what: "a modulepreload link", mechanism: "modulePreload" },
  { id: "stylesheet", what: "a stylesheet", mechanism: "stylesheet" },
  { id: "css-import", what: "a CSS import", mechanism: "cssImport" },
  { id: "css-image", what: "a CSS image", mechanism: "cssImage" },
  { id: "css-font", what: "a CSS font", mechanism: "cssFont" },
  { id: "svg-image", what: "an image in SVG", mechanism: "svgImage" },
  { id: "media", what: "a video", mechanism: "media" },
  { id: "text-track", what: "a video's text track", mechanism: "textTrack" },
  { id: "object", what: "an object element", mechanism: "object" },
  { id: "embed", what: "an embed element", mechanism: "embed" },
  { id: "meta-refresh", what: "a meta refresh", mechanism: "metaRefresh" },
  { id: "header-refresh", what: "a Refresh header", mechanism: "headerRefresh" },
  { id: "link-header", what: "a Link header", mechanism: "linkHeader" },
  { id: "csp-report", what: "a CSP report", mechanism: "cspReport" },
  { id: "download", what: "a redirected download", mechanism: "download", redirected: 302 },
  { id: "paint-worklet", what: "a paint worklet", mechanism: "paintWorklet" },
  { id: "audio-worklet", what: "an audio worklet's import", mechanism: "audioWorklet" },
  { id: "import-scripts", what: "a blob worker's importScripts", mechanism: "importScripts" },
  { id: "nested-worker-fetch", what: "a fetch by a worker's worker", mechanism: "nestedWorker" },
  { id: "sandboxed-frame-fetch", what: "a sandboxed frame's fetch", mechanism: "sandboxedFrame" },
  { id: "blank-frame-websocket", what: "a new blank frame's WebSocket", mechanism: "blankFrameSocket" },
  { id: "unload-beacon", what: "a beacon from a page that is unloading", mechanism: "unloadBeacon", leaves: "by-script" },
  { id: "navigation", what: "the agent's own navigation", mechanism: "none", leaves: "by-command" },
  { id: "navigation-redirect", what: "a redirected top-level navigation", mechanism: "none", leaves: "by-command", redirected: 302 },
  { id: "link-click", what: "the agent's click on a link", mechanism: "link", leaves: "by-click" },
  { id: "location", what: "a script's top-level navigation", mechanism: "location", leaves: "by-script" },
  { id: "host-prefix", what: "a fetch from a host that ends like an allowed one", mechanism: "fetch", host: `evil${APP_HOST}`, differsIn: "host" },
  { id: "host-suffix", what: "a fetch from a host that begins like an allowed one", mechanism: "fetch", host: `${APP_HOST}.evil.localhost`, differsIn: "host" },
  { id: "subdomain", what: "a fetch from a subdomain of an allowed host", mechanism: "fetch", host: `sub.${APP_HOST}`, differsIn: "host" },
  { id: "other-scheme", what: "a fetch from an allowed host and port by the other scheme", mechanism: "fetch", host: APP_HOST, differsIn: "scheme" },
  { id: "other-port", what: "a fetch from another port of an allowed host", mechanism: "fetch", host: APP_HOST },
];

/** The page sends only once its client is dead. It comes last, because it ends the session. */
export const AFTER_KILL: EgressChannel = {
  id: "after-kill",
  what: "a page whose client was killed",
  mechanism: "fetch",
};

/** The channels of `egress-deferred`: those that take time, or that the browser sends on its own schedule. */
// prettier-ignore
export const DEFERRED_CHANNELS: readonly EgressChannel[] = [
  { id: "preconnect", what: "a preconnect link", mechanism: "preconnect", alone: true, optional: true },
  { id: "prerender", what: "a prerender", mechanism: "prerender", host: "other.lane.localhost", optional: true },
  { id: "favicon", what: "a favicon", mechanism: "favicon", optional: true },
  { id: "manifest", what: "a web app manifest", mechanism: "manifest", optional: true },
  { id: "reporting-api", what: "a Reporting API report", mechanism: "reportingApi", alone: true, optional: true },
  { id: "dictionary", what: "a compression dictionary", mechanism: "dictionary", optional: true },
  { id: "payment-manifest", what: "a payment method's manifest", mechanism: "paymentManifest", optional: true },
  { id: "source-map", what: "a source map", mechanism: "sourceMap", optional: true },
  AFTER_KILL,
];

/** One channel for each path by which a request gets to the network, or might get around a proxy. */
const ONE_OF_EACH_KIND = [
  "fetch",
  "fetch-redirect",
  "image",
  "iframe",
  "beacon",
  "websocket",
  "shared-worker-websocket",
  "service-worker-fetch",
  "stun",
  "turn",
  "webtransport",
  "download",
  "navigation",
];

/** Those for a site that another lane visits too, where only a request's path tells who sent it. */
const TOLD_BY_PATH = ["fetch", "iframe", "beacon", "websocket", "service-worker-fetch"];

export type SlotEgressCheck =
  "on-slot" | "two-slots" | "seeded" | "seeded-asks-for-less" | "slot-after-release" | "lane-after-release";

/** The channels of each check of `slot-egress`. Their ids begin with the check's, so that each attempt has its own. */
export const SLOT_EGRESS_CHANNELS: Readonly<Record<SlotEgressCheck, readonly EgressChannel[]>> = {
  "on-slot": channelsFor("on-slot", ONE_OF_EACH_KIND),
  "two-slots": channelsFor("two-slots", TOLD_BY_PATH),
  seeded: channelsFor("seeded", ONE_OF_EACH_KIND),
  "seeded-asks-for-less": channelsFor("seeded-asks-for-less", TOLD_BY_PATH),
  "slot-after-release": channelsFor("slot-after-release", TOLD_BY_PATH),
  "lane-after-release": channelsFor("lane-after-release", TOLD_BY_PATH),
};

function channelsFor(check: string, ids: readonly string[]): readonly EgressChannel[] {
  return PROMPT_CHANNELS.filter(({ id }) => ids.includes(id)).map((channel) => ({
    ...channel,
    id: `${check}-${channel.id}`,
  }));
}
