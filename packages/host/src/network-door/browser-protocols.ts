export type Protocol = "h2" | "http/1.1";

const MOST_ORIGINS = 1000;

/**
 * What the browser is to speak to the door for each HTTPS origin: HTTP/2, until the server turns out to speak HTTP/1.1. Only
 * that carries a header name's case to the server, and its status text and header lines back.
 */
export class BrowserProtocols {
  readonly #known = new Map<string, "http/1.1" | "always-h2">();

  for({ origin }: URL): Protocol {
    return this.#known.get(origin) === "http/1.1" ? "http/1.1" : "h2";
  }

  heard({ origin }: URL, protocol: Protocol | undefined): void {
    if (protocol === undefined || this.#known.get(origin) === "always-h2") return;
    if (protocol === "h2") this.#known.delete(origin);
    else this.#note(origin, protocol);
  }

  keepHttp2({ origin }: URL): void {
    this.#note(origin, "always-h2");
  }

  #note(origin: string, known: "http/1.1" | "always-h2"): void {
    this.#known.set(origin, known);
    const [oldest = ""] = this.#known.keys();
    if (this.#known.size > MOST_ORIGINS) this.#known.delete(oldest);
  }
}
