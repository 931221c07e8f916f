// Apart from upstream.ts, whose types name `ws`: a user who imports a site's types has none for that.
export interface UpstreamOptions {
  /** The origin of your own server, like `http://127.0.0.1:8000`. It gets every request that no route takes. */
  readonly upstream?: string | URL;
  /** The PEM certificate that signs an `https` upstream's. Default: those that Node trusts. */
  readonly upstreamCa?: string | Buffer;
  /** `true` passes `Host`, `Origin` and `Referer` on unchanged, for a server that knows the site as its public address. */
  readonly keepHost?: boolean;
}
