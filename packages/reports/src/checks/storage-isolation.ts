import { broken, type Check, holds, notExercised, requests } from "../check.ts";

const CHANNELS = {
  "js-cookie": "a cookie set by script",
  "http-only-cookie": "an HttpOnly cookie",
  "local-storage": "localStorage",
  "indexed-db": "IndexedDB",
  "cache-storage": "CacheStorage",
  "service-worker": "a service worker",
  "broadcast-channel": "a BroadcastChannel",
  "http-cache": "the HTTP cache",
};

/** Each lane's page tells the receiver what it found in a channel, as `/read/ACTOR/CHANNEL?FOUND`. */
export const storageIsolation: Check[] = Object.entries(CHANNELS).map(([id, channel]) => ({
  id,
  judge(evidence, { marker }) {
    const query = `?${String(marker)}`;
    const reports = requests(evidence, { path: `/read/b/${id}` });
    // A cookie is named after its channel, so the receiver sees it even where the page cannot.
    const leak = reports.find((report) => report.query === query || report.cookies?.includes(id));
    if (leak) return broken(`Lane B read what lane A wrote, through ${channel}.`, leak);

    const [written] = requests(evidence, { path: `/read/a/${id}`, query });
    if (!written) return notExercised(`Lane A could not read back its own marker through ${channel}.`);
    const looked = reports.find(({ seq }) => seq > written.seq);
    if (!looked) return notExercised(`Lane B never reported what it found through ${channel}.`, written);
    return holds(
      `Lane A read its marker back through ${channel}, and lane B did not find it.`,
      written,
      looked,
    );
  },
}));
