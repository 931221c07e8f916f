import type { HostStore } from "@laneproof/store";

/**
 * Removes the hosts whose heartbeat has stopped. Expiry by the database's clock is not enough: this host must also have seen
 * no renewal for a whole TTL by its monotonic clock. So a clock jump removes nobody early, and after a database outage each
 * host has its full TTL to come back.
 */
export class FailureDetector {
  readonly #hosts: HostStore;
  /** Each other host's expiry, and when this host first saw that value. */
  #seen = new Map<string, { expiresAt: number; since: number }>();

  constructor(hosts: HostStore) {
    this.#hosts = hosts;
  }

  /** Restarts the observation. Call it when this host itself has lost its connection to the store. */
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
