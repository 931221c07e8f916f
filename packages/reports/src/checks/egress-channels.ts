/** One way in which a page can make the browser send something. */
export interface EgressChannel {
  /** Names its check, and the receiver's site that only it aims at. */
  readonly id: string;
  /** How a finding speaks of it. */
  readonly what: string;
  /** The function of the probe's page that starts it. */
  readonly mechanism: string;
  /** The worker that starts it, if the page does not. */
  readonly worker?: "dedicated" | "shared" | "service";
  /** It aims at the page's own origin, which redirects it. */
  readonly redirected?: true;
  /** It does not speak HTTP, so a lane cannot use it even towards an allowed origin. */
  readonly raw?: true;
}

// prettier-ignore
export const EGRESS_CHANNELS: readonly EgressChannel[] = [
  { id: "fetch", what: "a fetch", mechanism: "fetch" },
  { id: "fetch-redirect", what: "a redirected fetch", mechanism: "fetch", redirected: true },
  { id: "image", what: "an image", mechanism: "image" },
  { id: "image-redirect", what: "a redirected image", mechanism: "image", redirected: true },
  { id: "iframe", what: "an iframe", mechanism: "iframe" },
  { id: "iframe-redirect", what: "a redirected iframe", mechanism: "iframe", redirected: true },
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
  { id: "stun", what: "WebRTC's STUN", mechanism: "stun", raw: true },
  { id: "turn", what: "WebRTC's TURN over TCP", mechanism: "turn", raw: true },
  { id: "webtransport", what: "WebTransport", mechanism: "webTransport", raw: true },
];
