import type { KnownFailures } from "./seat.ts";

/** What Chromium calls the network door's way of failing a request, over HTTP/1.1 and HTTP/2. */
const DOOR_ERRORS = /net::ERR_(INVALID_HTTP_RESPONSE|HTTP2_PROTOCOL_ERROR)$/;
const MOST_REMEMBERED = 5000;
const MOST_ADDRESS_CHARACTERS = 4000;

interface Message {
  readonly params?: {
    readonly requestId?: string;
    readonly loaderId?: string;
    readonly url?: string;
    readonly type?: string;
    readonly errorText?: string;
    readonly request?: { readonly url: string };
    readonly entry?: { readonly source: string; readonly text: string; readonly url?: string };
  };
  readonly result?: { readonly loaderId?: string; readonly errorText?: string };
}

/** Gives one client the names that a browser with no door has for network errors, such as `ERR_CONNECTION_REFUSED`. */
export class ErrorNames {
  readonly #failures: KnownFailures;
  /** The address of each request under way, by its id. The event of its failure has none. */
  readonly #addresses = new Map<string | undefined, string>();

  constructor(failures: KnownFailures) {
    this.#failures = failures;
  }

  /** `message` is an event, or the reply to a command, of `method`. */
  restore(method: string, message: Message): object {
    const { params, result } = message;
    switch (method) {
      case "Network.requestWillBeSent":
        this.#note(params?.requestId, params?.request?.url);
        return message;
      case "Page.frameStartedNavigating":
        this.#note(params?.loaderId, params?.url);
        return message;
      case "Network.loadingFinished":
        this.#addresses.delete(params?.requestId);
        return message;
      case "Network.loadingFailed": {
        const errorText = this.#named(params?.errorText, this.#addresses.get(params?.requestId));
        // The reply to `Page.navigate` is still to come.
        if (params?.type !== "Document") this.#addresses.delete(params?.requestId);
        return { ...message, params: { ...params, errorText } };
      }
      case "Page.navigate": {
        if (result?.errorText === undefined) return message;
        // A client that has not enabled the Network domain hears of no redirect.
        const errorText = this.#named(result.errorText, this.#addresses.get(result.loaderId), "navigation");
        return { ...message, result: { ...result, errorText } };
      }
      case "Log.entryAdded": {
        const entry = params?.entry;
        if (entry?.source !== "network") return message;
        return { ...message, params: { entry: { ...entry, text: this.#named(entry.text, entry.url) } } };
      }
      default:
        return message;
    }
  }

  #note(id: string | undefined, address = ""): void {
    if (address.length > MOST_ADDRESS_CHARACTERS) this.#addresses.delete(id);
    else this.#addresses.set(id, address);
    if (this.#addresses.size > MOST_REMEMBERED) this.#addresses.delete(this.#addresses.keys().next().value);
  }

  #named(text: string | undefined, address: string | undefined, purpose?: "navigation"): string | undefined {
    return text?.replace(DOOR_ERRORS, (given) => {
      const failure = this.#failures.at(address) ?? (purpose && this.#failures.lastNavigation);
      return failure ? `net::${failure.error}` : given;
    });
  }
}
