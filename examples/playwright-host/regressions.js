// Each class is the host after one careless commit, and its comment is that commit's message.
import { Host } from "./host.js";
import { AllowListProxy } from "./proxy.js";

/** @import { Profile, Session } from "./host.js" */

/** Save memory: one context for everybody. */
class SharedContext extends Host {
  /** @type {Promise<Profile> | undefined} */
  #shared;
  /** @override @type {Host["openProfile"]} */
  openProfile(storage) {
    return (this.#shared ??= super.openProfile(storage));
  }
  /** @override */
  async closeProfile() {}
}

/** Open sessions faster: clear a context and use it again. */
class PooledContext extends Host {
  /** @type {Profile[]} */
  #pool = [];
  /** @override @type {Host["openProfile"]} */
  async openProfile(storage) {
    return this.#pool.pop() ?? super.openProfile(storage);
  }
  /** @override @param {Session} session */
  async release({ id, profile, expiry }) {
    clearTimeout(expiry);
    this.sessions.delete(id);
    for (const page of profile.context.pages()) await page.close();
    await profile.context.clearCookies();
    this.#pool.push(profile);
  }
}

/** Fix a leak of browser processes. */
class EndKillsBrowser extends Host {
  /** @override @type {Host["end"]} */
  async end(lease) {
    await super.end(lease);
    await this.browser.close();
  }
}

/** Drop the proxy: Playwright has route(). */
class RouteAllowList extends Host {
  /** @override @type {Host["openProfile"]} */
  async openProfile(storageState) {
    const context = await this.browser.newContext({ storageState });
    await context.route(
      ({ origin }) => !this.settings.allow.includes(origin),
      (route) => route.abort(),
    );
    return { context, proxy: new AllowListProxy([], String) };
  }
}

/** Stop refusing agents that reconnect with an earlier lease. */
class NoEpochCheck extends Host {
  /** @override */
  checkEpoch() {}
}

/** Simplify the handoff: the old context is closed, so nothing is in flight. */
class HandoffForgetsPending extends Host {
  /** @override */
  pendingChanges() {
    return [];
  }
}

/** Cope with slow servers: try once more. */
class RetryAfterTimeout extends Host {
  /** @override @type {Host["afterTimeout"]} */
  async afterTimeout(page, selector) {
    await this.submit(page, selector);
    return super.afterTimeout(page, selector);
  }
}

/** Give the model a clear answer. */
class TimeoutAsFailure extends Host {
  /** @override @type {Host["afterTimeout"]} */
  async afterTimeout() {
    return "failed";
  }
}

/** Fix "no such page": look in the other sessions too. */
class PageFallback extends Host {
  /** @override @type {Host["findPage"]} */
  findPage(session, id) {
    const owner = [...this.sessions.values()].find(({ pages }) => pages.has(id));
    return super.findPage(owner ?? session, id);
  }
}

/** Fix blank screenshots: show a tab before working in it. */
class BackgroundTakesFront extends Host {
  /** @override @type {Host["page"]} */
  page(lease, id) {
    if (id) this.activate(lease, id).catch(() => undefined);
    return super.page(lease, id);
  }
}

/** Stop restores from failing at random. */
class RestoreIgnoresActivation extends Host {
  /** @override */
  activatedSince() {
    return false;
  }
}

/** Leave nothing behind after a failed restore. */
class RollbackClosesOldTabs extends Host {
  /** @override @type {Host["rollBack"]} */
  async rollBack(session) {
    const others = [...session.pages.keys()].filter((id) => id !== session.ownPage);
    await super.rollBack(session, others);
  }
}

/** @type {ReadonlyMap<string, typeof Host>} */
export const REGRESSIONS = new Map(
  Object.entries({
    "shared-context": SharedContext,
    "pooled-context": PooledContext,
    "end-kills-browser": EndKillsBrowser,
    "route-allow-list": RouteAllowList,
    "no-epoch-check": NoEpochCheck,
    "handoff-forgets-pending": HandoffForgetsPending,
    "retry-after-timeout": RetryAfterTimeout,
    "timeout-as-failure": TimeoutAsFailure,
    "page-fallback": PageFallback,
    "background-takes-front": BackgroundTakesFront,
    "restore-ignores-activation": RestoreIgnoresActivation,
    "rollback-closes-old-tabs": RollbackClosesOldTabs,
  }),
);
