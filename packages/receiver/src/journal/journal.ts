import { waitWhileOpen } from "./wait.ts";
import { matches } from "./entries.ts";
import type { Entry, EntryFilter, EntryKind, EntryOf, Event, WaitOptions } from "./entries.ts";

/** The one ordered list of everything that reached any of a receiver's ports. */
export class Journal {
  readonly #entries: Entry[] = [];
  readonly #watchers = new Set<(entry: Entry) => void>();
  readonly #closed: AbortSignal;

  constructor(closed: AbortSignal) {
    this.#closed = closed;
  }

  append<E extends Event>(site: string, event: E): E & Entry {
    const entry = { seq: this.#entries.length + 1, at: Date.now(), site, ...event } as E & Entry;
    Object.freeze(entry);
    // Closing drops every connection, which is not something that a client did.
    if (this.#closed.aborted) return entry;
    this.#entries.push(entry);
    for (const watcher of this.#watchers) watcher(entry);
    return entry;
  }

  find<Kind extends EntryKind>(filter: EntryFilter<Kind>): EntryOf<Kind>[] {
    return this.#entries.filter((entry) => matches(entry, filter));
  }

  async waitFor<Kind extends EntryKind>(
    filter: EntryFilter<Kind>,
    options?: WaitOptions,
  ): Promise<EntryOf<Kind>> {
    const [earlier] = this.find(filter);
    if (earlier) return earlier;
    let watcher: (entry: Entry) => void = () => {};
    const next = new Promise<EntryOf<Kind>>((resolve) => {
      watcher = (entry): void => {
        if (matches(entry, filter)) resolve(entry);
      };
    });
    this.#watchers.add(watcher);
    try {
      return await waitWhileOpen(next, `an entry like ${JSON.stringify(filter)}`, this.#closed, options);
    } finally {
      this.#watchers.delete(watcher);
    }
  }
}
