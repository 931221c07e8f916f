import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { chromium } from "playwright-core";
import { Changes, isChange } from "./changes.js";
import { AllowListProxy } from "./proxy.js";

/** @import { Browser, BrowserContext, BrowserContextOptions, Page, Request } from "playwright-core" */
/** @import { Outcome } from "./changes.js" */

/**
 * @typedef {object} Settings
 * @property {readonly string[]} allow The origins that agents may reach.
 * @property {string} [executablePath]
 * @property {readonly string[]} [args] More flags for Chromium.
 * @property {(hostname: string) => string} [resolve] Gives the address of a name. Default: the system's DNS.
 *
 * @typedef {{ context: BrowserContext, proxy: AllowListProxy }} Profile
 * @typedef {BrowserContextOptions["storageState"]} Storage
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {number} epoch Rises whenever a holder loses the session.
 * @property {NodeJS.Timeout} expiry
 * @property {Profile} profile
 * @property {Map<string, Page>} pages
 * @property {string} ownPage The tab that a call without a page works in.
 * @property {string} frontPage
 * @property {number} activations
 * @property {Changes} changes
 * @property {Map<string, Request>} saves The last request of each Save button.
 * @property {Map<string, string[]>} collections
 */

const LEASE_MS = 10 * 60_000;

/** The host said no, and did nothing. */
export class Refused extends Error {}

/** Gives each agent a session in one shared Chromium. An agent holds a lease on it: `SESSION:EPOCH`. */
export class Host {
  /** @type {Map<string, Session>} */
  sessions = new Map();

  /** @param {Settings} settings */
  static async start(settings) {
    // WebRTC's UDP is the one way out that ignores a proxy.
    const args = [...(settings.args ?? []), "--webrtc-ip-handling-policy=disable_non_proxied_udp"];
    // Playwright talks to Chromium over a pipe, and Chromium exits when that closes, however this process ends.
    return new this(await chromium.launch({ executablePath: settings.executablePath, args }), settings);
  }

  /**
   * @param {Browser} browser
   * @param {Settings} settings
   */
  constructor(browser, settings) {
    this.browser = browser;
    this.settings = settings;
  }

  async stop() {
    for (const { profile } of this.sessions.values()) profile.proxy.close();
    await this.browser.close();
  }

  // Sessions

  /** Gives a lease on a new session, which has one blank tab. */
  async open() {
    const ownPage = randomUUID();
    const profile = await this.openProfile();
    /** @type {Session} */
    const session = {
      id: randomUUID(),
      epoch: 1,
      expiry: setTimeout(() => void this.release(session).catch(console.error), LEASE_MS).unref(),
      profile,
      pages: new Map(),
      ownPage,
      frontPage: ownPage,
      activations: 0,
      changes: new Changes(),
      saves: new Map(),
      collections: new Map(),
    };
    this.sessions.set(session.id, session);
    session.changes.watch(profile.context, profile.proxy);
    await this.addPage(session, ownPage);
    return `${session.id}:${session.epoch}`;
  }

  /** @param {string} lease */
  async end(lease) {
    await this.release(this.sessionOf(lease));
  }

  /** @param {Session} session */
  async release(session) {
    clearTimeout(session.expiry);
    this.sessions.delete(session.id);
    await this.closeProfile(session.profile);
  }

  /**
   * Cookies, storage, caches and connections that no other session has.
   * @param {Storage} [storageState]
   * @returns {Promise<Profile>}
   */
  async openProfile(storageState) {
    const proxy = new AllowListProxy(this.settings.allow, this.settings.resolve ?? ((name) => name));
    const context = await this.browser.newContext({ proxy: { server: await proxy.listen() }, storageState });
    return { context, proxy };
  }

  /** @param {Profile} profile */
  async closeProfile({ context, proxy }) {
    proxy.close();
    await context.close();
  }

  // Leases

  /**
   * Every call of an agent begins here.
   * @param {string} lease
   */
  sessionOf(lease) {
    const [id = "", epoch] = lease.split(":");
    const session = this.sessions.get(id);
    if (!session) throw new Refused("The session has ended.");
    this.checkEpoch(session, Number(epoch));
    session.expiry.refresh();
    return session;
  }

  /**
   * @param {Session} session
   * @param {number} epoch
   */
  checkEpoch(session, epoch) {
    if (epoch !== session.epoch) throw new Refused("The session has another holder.");
  }

  /**
   * Does at once what the lease's timer would.
   * @param {string} lease
   */
  async expire(lease) {
    await this.release(this.sessionOf(lease));
  }

  /**
   * The new holder gets the same tabs and storage in a new context, so no script of the old holder runs on.
   * @param {string} lease
   */
  async handOff(lease) {
    const session = this.sessionOf(lease);
    session.epoch++;
    const old = session.profile;
    old.proxy.close();
    const tabs = [...session.pages].map(([id, page]) => ({ id, url: page.url() }));
    const storage = await old.context.storageState();
    await this.closeProfile(old);
    const pending = this.pendingChanges(session);

    const profile = (session.profile = await this.openProfile(storage));
    session.changes.watch(profile.context, profile.proxy);
    for (const { id, url } of tabs) {
      const page = await this.addPage(session, id);
      // A tab that does not load shows Chromium's error page, and the new holder still gets the session.
      await page.goto(url).catch(() => undefined);
    }
    return { lease: `${session.id}:${session.epoch}`, pending };
  }

  /** @param {Session} session */
  pendingChanges(session) {
    return session.changes.unknown().map((request) => request.url());
  }

  // Pages

  /**
   * @param {Session} session
   * @param {string} id
   */
  async addPage(session, id) {
    const page = await session.profile.context.newPage();
    session.pages.set(id, page);
    page.on("close", () => session.pages.get(id) === page && session.pages.delete(id));
    return page;
  }

  /**
   * The page that an agent's tool works in, whether it is in front or not.
   * @param {string} lease
   * @param {string} [id]
   */
  page(lease, id) {
    const session = this.sessionOf(lease);
    return this.findPage(session, id ?? session.ownPage);
  }

  /**
   * @param {Session} session
   * @param {string} id
   */
  findPage(session, id) {
    const page = session.pages.get(id);
    if (!page) throw new Refused("The session has no such page.");
    return page;
  }

  /**
   * @param {string} lease
   * @param {string | undefined} id
   * @param {string} selector
   */
  async click(lease, id, selector) {
    const page = this.page(lease, id);
    // The holder may lose the lease while the element is waited for.
    await page
      .locator(selector)
      .first()
      .waitFor()
      .finally(() => this.sessionOf(lease));
    await page.click(selector);
  }

  /**
   * Loads an address in a new tab, in the background, and gives its id.
   * @param {string} lease
   * @param {string} url
   */
  async openPage(lease, url) {
    const id = randomUUID();
    await (await this.addPage(this.sessionOf(lease), id)).goto(url);
    return id;
  }

  /** @param {string} lease */
  pages(lease) {
    const { pages, frontPage } = this.sessionOf(lease);
    return [...pages].map(([id, page]) => ({ id, url: page.url(), front: id === frontPage }));
  }

  /**
   * Every tab of the session, popups too.
   * @param {string} lease
   */
  tabs(lease) {
    return this.sessionOf(lease).profile.context.pages();
  }

  /**
   * @param {string} lease
   * @param {string} url
   */
  async closeTab(lease, url) {
    const tab = this.tabs(lease).find((page) => page.url() === url);
    if (!tab) throw new Refused("The session has no such tab.");
    await tab.close();
  }

  /**
   * A person chose this tab.
   * @param {string} lease
   * @param {string} id
   */
  async activate(lease, id) {
    const session = this.sessionOf(lease);
    const page = this.findPage(session, id);
    session.frontPage = id;
    session.activations++;
    await page.bringToFront();
  }

  // Saves

  /**
   * Clicks a button that makes a change, unless its last click may still take effect.
   * @param {string} lease
   * @param {string} selector
   * @param {number} timeoutMs
   * @returns {Promise<Outcome>}
   */
  async save(lease, selector, timeoutMs) {
    const session = this.sessionOf(lease);
    const page = this.findPage(session, session.ownPage);
    const button = `${page.url().split(/[?#]/)[0]} ${selector}`;
    const last = session.saves.get(button);
    if (last && session.changes.unknown().includes(last)) {
      throw new Refused("The outcome of the last click on this button is not known.");
    }
    const request = await this.submit(page, selector);
    session.saves.set(button, request);
    const outcome = await Promise.race([
      session.changes.outcomeOf(request),
      delay(timeoutMs, undefined, { ref: false }),
    ]);
    return outcome ?? this.afterTimeout(page, selector);
  }

  /**
   * @param {Page} page
   * @param {string} selector
   */
  async submit(page, selector) {
    const sent = page.waitForRequest(isChange);
    const [request] = await Promise.all([sent, page.click(selector, { noWaitAfter: true })]);
    return request;
  }

  /**
   * The request has left, so the server may have made the change, or may yet.
   * @param {Page} _page
   * @param {string} _selector
   * @returns {Promise<Outcome>}
   */
  async afterTimeout(_page, _selector) {
    return "unknown";
  }

  // Collections

  /**
   * @param {string} lease
   * @param {readonly string[]} pageIds
   */
  saveTabs(lease, pageIds) {
    const session = this.sessionOf(lease);
    const id = randomUUID();
    const urls = pageIds.map((pageId) => this.findPage(session, pageId).url());
    session.collections.set(id, urls);
    return id;
  }

  /**
   * Opens a collection's tabs one by one, and gives way to a person who chooses a tab meanwhile.
   * @param {string} lease
   * @param {string} collection
   * @returns {Promise<"restored" | "interrupted">}
   */
  async restore(lease, collection) {
    const session = this.sessionOf(lease);
    const urls = session.collections.get(collection);
    if (!urls) throw new Refused("The session has no such collection.");
    const { activations } = session;
    const opened = [];
    for (const url of urls) {
      opened.push(await this.openPage(lease, url));
      if (this.activatedSince(session, activations)) {
        await this.rollBack(session, opened);
        return "interrupted";
      }
    }
    return "restored";
  }

  /**
   * It counts, since the front tab is the same after a switch away and back.
   * @param {Session} session
   * @param {number} activations
   */
  activatedSince(session, activations) {
    return session.activations !== activations;
  }

  /**
   * @param {Session} session
   * @param {readonly string[]} opened
   */
  async rollBack(session, opened) {
    for (const id of opened) await session.pages.get(id)?.close();
    if (opened.includes(session.frontPage)) session.frontPage = session.ownPage;
  }
}
