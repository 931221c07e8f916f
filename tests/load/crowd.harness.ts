import { chromium } from "playwright-core";
import { expect } from "vitest";

const ROUNDS = 3;

/** Runs in a lane's page. It marks every store with the lane's name. */
async function mark(name) {
  document.cookie = `${name}=1; Secure; Path=/`;
  localStorage.setItem(name, "1");
  await caches.open(name);
  await new Promise((done) => (indexedDB.open(name).onsuccess = done));
  self.heard = new Set();
  new BroadcastChannel("all").onmessage = ({ data }) => self.heard.add(data);
}

/** Runs in a lane's page. It tells the receiver every name that it can find, in an effect. */
async function tell([name, round, pages]) {
  new BroadcastChannel("all").postMessage(name);
  const databases = (await indexedDB.databases()).map((one) => one.name);
  const stores = [Object.keys(localStorage), await caches.keys(), databases, pages];
  const seen = [...stores.flat(), ...[...self.heard].filter((one) => one !== name)];
  return (await fetch(`/tell/${name}/${round}?${seen.join(",")}`, { method: "POST" })).status;
}

/**
 * Has `count` lanes work on one origin at the same time, and judges by what the receiver got.
 * With `shared`, the control, the workers all use one lane. Gives a sentence for each cross-talk.
 */
export async function crowd({ client, receiver }, count, { shared = false } = {}) {
  const site = await receiver.site(shared ? "control" : "crowd");
  const names = Array.from({ length: count }, (_, at) => `lane${at}`);
  const open = (name) =>
    client.open({ name, owner: name, allow: [site.origin], effects: "allow", ttlMs: 1_800_000 });
  const only = shared ? await open("all") : undefined;
  const workers = await Promise.all(
    names.map(async (name) => {
      const lane = only ?? (await open(name));
      const [context] = (await chromium.connectOverCDP(lane.lease.cdpUrl, { timeout: 0 })).contexts();
      const page = shared ? await context.newPage() : context.pages()[0];
      await page.goto(site.url(`/${name}`), { timeout: 0 });
      await page.evaluate(mark, name);
      return { name, lane, context, page };
    }),
  );
  expect(await client.lanes()).toHaveLength(shared ? 1 : count);

  for (let round = 0; round < ROUNDS; round++) {
    // The receiver answers nobody until it has everybody's request, so all of them are at work at once.
    const holds = names.map((name) => receiver.hold({ site: site.name, path: `/tell/${name}/${round}` }));
    const told = workers.map(({ name, context, page }) => {
      const pages = context.pages().map((one) => new URL(one.url()).pathname.slice(1));
      return page.evaluate(tell, [name, round, pages]);
    });
    for (const held of await Promise.all(holds.map((hold) => hold.arrived({ timeoutMs: 120_000 }))))
      held.release();
    expect(await Promise.all(told)).toEqual(names.map(() => 200));
  }

  const records = await Promise.all(workers.map(({ lane }) => client.release(lane.id, lane.lease.epoch)));
  await receiver.barrier();
  const arrivals = receiver.journal({ site: site.name, kind: "request", method: "POST" });
  expect(arrivals).toHaveLength(count * ROUNDS);
  return names.flatMap((name, at) => crossTalkOf(name, arrivals, records[at]));
}

function crossTalkOf(name, arrivals, record) {
  const isOwn = (path) => path.startsWith(`/tell/${name}/`);
  const own = arrivals.filter(({ path }) => isOwn(path));
  const connections = new Set(own.map(({ connection }) => connection));
  const ledger = record.effects.map(({ url, state }) => `${new URL(url).pathname} ${state}`);
  const holds = {
    cookies: own.every(({ cookies }) => cookies.join() === name),
    "storage and pages": own.every(({ query }) => query === `?${Array(4).fill(name).join()}`),
    connections: arrivals.every(({ path, connection }) => isOwn(path) || !connections.has(connection)),
    effects: ledger.join() === own.map(({ path }) => `${path} answered`).join(),
  };
  return Object.keys(holds).flatMap((what) => (holds[what] ? [] : [`${name} shared ${what}`]));
}
