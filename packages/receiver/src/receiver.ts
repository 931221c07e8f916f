import { setMaxListeners } from "node:events";
import { createAuthority } from "./network/authority.ts";
import { waitWhileOpen } from "./journal/wait.ts";
import type { EntryFilter, EntryKind, EntryOf, RequestFilter, WaitOptions } from "./journal/entries.ts";
import { Holds, type Hold, type HoldStage } from "./site/holds.ts";
import { Journal } from "./journal/journal.ts";
import type { Listener } from "./network/listener.ts";
import { Port } from "./network/port.ts";
import { openSite, type Site, type SiteOptions } from "./site/site.ts";
import { upstreamUrlOf } from "./site/upstream.ts";

/** No site can have this name. */
const MARKS_SITE = "(test)";
const MOST_MARK_CHARACTERS = 2000;

/** Test sites on loopback, and one journal of everything that reached them. */
export interface Receiver {
  /** The PEM certificate that signs every site: for Node's `ca` option and `laneproof serve --ca`. */
  readonly ca: string;
  /** The hash of every site's key: for Chromium's `--ignore-certificate-errors-spki-list`. */
  readonly spki: string;
  /** Opens a new origin. Its name is a DNS label, and is unique in this receiver. */
  site(name: string, options?: SiteOptions): Promise<Site>;
  /** Opens a TCP and UDP port on 127.0.0.1 that answers nothing. */
  listener(name: string): Promise<Listener>;
  /** Notes a moment of the test in the journal, at once: after all that has arrived, and before all that has not. */
  mark(name: string): EntryOf<"mark">;
  /** The entries so far, in order. */
  journal<Kind extends EntryKind>(filter?: EntryFilter<Kind>): EntryOf<Kind>[];
  /** The first entry that matches, whether it is already in the journal or still to come. */
  waitFor<Kind extends EntryKind>(filter: EntryFilter<Kind>, options?: WaitOptions): Promise<EntryOf<Kind>>;
  /** Stops the next HTTP request that matches, at `before-apply` by default. Later ones pass. */
  hold(filter: RequestFilter, stage?: HoldStage): Hold;
  /**
   * Shows that every port is listening, by a `barrier` entry for each. Every connection and datagram that
   * reached a port before this call is in the journal when it resolves.
   */
  barrier(options?: WaitOptions): Promise<void>;
  /** Drops all connections and frees the ports. The journal stays readable. */
  close(): Promise<void>;
}

export async function startReceiver(): Promise<Receiver> {
  const authority = await createAuthority();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const journal = new Journal(closing.signal);
  const holds = new Holds(closing.signal);
  const ports = new Map<string, Promise<Port>>();

  function openPort(name: string): Promise<Port> {
    if (closing.signal.aborted) throw new Error("This receiver is closed. Start another.");
    if (!/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) {
      throw new TypeError(
        `"${name}" cannot name a site. Use up to 63 lowercase letters, digits and hyphens.`,
      );
    }
    if (ports.has(name)) throw new Error(`This receiver already has "${name}". Choose another name.`);
    const port = Port.open(name, journal);
    ports.set(name, port);
    return port;
  }

  return {
    ca: authority.ca,
    spki: authority.spki,
    async site(name, options = {}) {
      const upstreamUrl = upstreamUrlOf(options);
      const base = { name, port: await openPort(name), journal, holds, closed: closing.signal };
      return openSite(base, authority, options, upstreamUrl);
    },
    listener: async (name) => ({ name, host: "127.0.0.1", port: (await openPort(name)).number }),
    mark(name) {
      if (closing.signal.aborted) throw new Error("This receiver is closed. Start another.");
      if (typeof name !== "string" || name.length === 0 || name.length > MOST_MARK_CHARACTERS)
        throw new TypeError(
          `A mark needs a name of up to ${MOST_MARK_CHARACTERS} characters, like "signed-out".`,
        );
      return journal.append(MARKS_SITE, { kind: "mark", name });
    },
    journal: (filter = {}) => journal.find(filter),
    waitFor: (filter, options) => journal.waitFor(filter, options),
    hold: (filter, stage = "before-apply") => holds.add(filter, stage),
    async barrier(options) {
      const barriers = Promise.all([...ports.values()].map(async (port) => (await port).barrier()));
      await waitWhileOpen(barriers, "its barrier", closing.signal, options);
    },
    async close() {
      closing.abort();
      const open = [...ports.values()];
      ports.clear();
      await Promise.allSettled(open.map(async (port) => (await port).close()));
    },
  };
}
