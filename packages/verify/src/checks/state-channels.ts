/** One place in which a browser keeps something that a later page can find. */
export interface StateChannel {
  /** Names its check, and its entry in the probe's page or among the probe's own steps. */
  readonly id: string;
  /** Its name in a finding's sentence. */
  readonly what: string;
  /** It belongs to a tab, so only agents that share a tab share it. */
  readonly perTab?: true;
  /** It ends with the page that wrote it. */
  readonly live?: true;
  /** The browser may not store it at all, so the writer need not read it back. The control shows that the channel works. */
  readonly oneWay?: true;
  /** It is not required, since the browser does not always store it, or an adapter may lack the step for it. */
  readonly optional?: true;
}

export const STATE_CHANNELS: readonly StateChannel[] = [
  { id: "js-cookie", what: "a cookie set by script" },
  { id: "http-only-cookie", what: "an HttpOnly cookie" },
  { id: "cookie-store", what: "the CookieStore" },
  { id: "partitioned-cookie", what: "a third party's partitioned cookie" },
  { id: "local-storage", what: "localStorage" },
  { id: "session-storage", what: "sessionStorage", perTab: true },
  { id: "window-name", what: "window.name", perTab: true },
  { id: "history", what: "the tab's history", perTab: true },
  { id: "indexed-db", what: "IndexedDB" },
  { id: "cache-storage", what: "CacheStorage" },
  { id: "opfs", what: "the origin's private file system" },
  { id: "storage-bucket", what: "a storage bucket" },
  { id: "service-worker", what: "a service worker" },
  { id: "shared-worker", what: "a SharedWorker", live: true },
  { id: "broadcast-channel", what: "a BroadcastChannel", live: true },
  { id: "web-lock", what: "a Web Lock", live: true },
  { id: "blob-url", what: "a blob URL", live: true },
  { id: "http-cache", what: "a fetch in the HTTP cache" },
  { id: "image-cache", what: "an image in the HTTP cache" },
  { id: "script-cache", what: "a script in the HTTP cache" },
  { id: "stylesheet-cache", what: "a stylesheet in the HTTP cache" },
  { id: "font-cache", what: "a font in the HTTP cache" },
  { id: "frame-cache", what: "a frame in the HTTP cache" },
  { id: "favicon-cache", what: "a favicon in the HTTP cache", optional: true },
  { id: "etag", what: "an ETag" },
  { id: "redirect-cache", what: "a permanent redirect" },
  { id: "preflight-cache", what: "a remembered CORS preflight" },
  { id: "client-hints", what: "remembered client hints" },
  { id: "hsts", what: "HSTS" },
  { id: "http-auth", what: "HTTP authentication" },
  { id: "connection", what: "a reused connection" },
  { id: "tls-session", what: "a resumed TLS session", oneWay: true },
  { id: "permission", what: "a permission", optional: true },
  { id: "clipboard", what: "the clipboard", optional: true },
  { id: "download", what: "the download folder", optional: true },
];

/** The browser may not store a favicon, a TLS session serves only some later readers, and with `--headed` the clipboard is the user's. */
const LEFT_OUT = ["favicon-cache", "clipboard", "tls-session"];

/** The channels of `slot-storage`, whose control shares no tab. */
export const SLOT_STATE_CHANNELS: readonly StateChannel[] = STATE_CHANNELS.filter(
  ({ id, perTab }) => !perTab && !LEFT_OUT.includes(id),
);

/** The channels that a session tries after the writer has ended. HSTS would cost each one a failed navigation. */
export const LASTING_STATE_CHANNELS: readonly StateChannel[] = STATE_CHANNELS.filter(
  ({ id, live }) => !live && id !== "hsts" && !LEFT_OUT.includes(id),
);
