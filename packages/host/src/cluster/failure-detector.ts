import type { HostStore } from "@laneproof/store";

/**
 * Removes the hosts that have stopped renewing. That their time is up by the database's clock is not enough: this
 * host must also have watched the whole of it pass. So a jump of that clock removes nobody early, and after an
 * outage of the database each host has its full time to come back.
 */
export class FailureDetector {
  readonly #hosts: HostStore;
  /** Each other host's expiry, and since when it has been that. */
  #seen = new Map<string, { expiresAt: number; since: number }>();

  constructor(hosts: HostStore) {
    this.#hosts = hosts;
  }

  /** For when this host has lost touch itself. */
  forget(): void {
    this.#seen = new Map();
  }

  async removeSilent(): Promise<void> {
    const others = (await this.#hosts.members()).filter(({ host }) => host !== this.#hosts.writer.host);
    const before = this.#seen;
    const now = performance.now();
    this.#seen = new Map();
    const silent = others.filter(({ host, expiresAt, ttlMs }) => {
      const known = before.get(host);
      const since = known?.expiresAt === expiresAt ? known.since : now;
      this.#seen.set(host, { expiresAt, since });
      return now - since >= ttlMs;
    });
    for (const member of silent) await this.#hosts.removeExpired(member);
  }
}
