import {
  bindingOf,
  decideEgress,
  type EgressTerms,
  formatOriginPattern,
  hasOrigin,
  LaneproofError,
  mayBePrivate,
  originOf,
  parseDeclaration,
  parseOrigins,
  parseRequest,
  parseSlotName,
  type ReadFailure,
  rememberProviders,
  requireFit,
} from "@laneproof/core";
import { BARRIER_DOMAIN } from "../browser/contexts/door-check.ts";
import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { Downloads } from "../browser/files/downloads.ts";
import { BrowserChoice } from "../browser/choice.ts";
import { isHttpUrl } from "../http/web-url.ts";
import { openNetworkDoor } from "../network-door/door.ts";
import type { Gate } from "../network-door/gate.ts";
import { createDoorIdentity } from "../network-door/identity.ts";
import { trustStoresOf } from "../network-door/tls/system-roots.ts";
import type { Certificates } from "../network-door/tls/context.ts";
import { signOutOfNoted } from "./admissions.ts";
import { keepCommittingCookies } from "./cookie-commits.ts";
import { launchProfile } from "./profile.ts";
import { SlotFolder } from "./slot-folder.ts";
import { keepNotingOrigins } from "./visited-origins.ts";

interface SignIn {
  readonly stateDir: string;
  readonly slot: string;
  readonly url: string;
  /** The account that a new slot is bound to, and that an existing one must have. */
  readonly account?: string;
  /** Further origins, such as an identity provider's. The slot remembers them for the next person who signs in. */
  readonly allow: readonly string[];
  readonly certificates: Certificates;
  /** Closes the window. */
  readonly signal: AbortSignal;
  onOpen(identityProviders: readonly string[]): void;
  /** Is told once of each origin that the window was kept from. */
  onRefused(origin: string, why: string): void;
  /** Is told once of each origin and cause for which a page did not load. */
  onFailed(origin: string, failure: ReadFailure): void;
}

/**
 * Shows a slot's browser to a person, until they close its last tab. It is no lane: no client can connect to it,
 * and no account check stands in the way of a slot that is signed out.
 */
export async function signIn(request: SignIn): Promise<void> {
  const folder = new SlotFolder(request.stateDir, parseSlotName(request.slot));
  if (!isHttpUrl(request.url))
    throw new LaneproofError("INVALID", "The URL is not valid: write it like https://shop.example/login.");
  const further = parseOrigins("--allow", request.allow);
  const { origin } = new URL(request.url);
  const terms = parseDeclaration({
    name: "sign-in",
    owner: "person",
    allow: [origin],
    account: request.account,
  });
  await folder.holding("laneproof slots login", async () => {
    const bound = folder.binding();
    const binding = rememberProviders(bound ?? bindingOf(terms), further);
    const origins = [...binding.origins, ...binding.identityProviders, ...further];
    requireFit(folder.name, { ...binding, origins }, terms);
    await folder.bind(binding);
    const onOpen = (): void => request.onOpen(binding.identityProviders.map(formatOriginPattern));
    await show(
      folder,
      { ...request, onOpen },
      { allow: origins, resources: binding.resources, effects: "allow" },
    );
  });
}

async function show(
  folder: SlotFolder,
  request: SignIn & { onOpen(): void },
  terms: EgressTerms,
): Promise<void> {
  const identity = createDoorIdentity();
  const upstream = {
    ...request.certificates,
    stores: [trustStoresOf(process.env)],
    env: process.env,
    isOwnPort: () => false,
  };
  const door = await openNetworkDoor({ identity, gate: gateFor(terms, request), upstream });
  try {
    const settings = { choice: new BrowserChoice(), headed: true, spkiHash: identity.spkiHash };
    const chromium = await launchProfile(settings, folder, door.access.proxyServer);
    try {
      const downloads = Downloads.none(folder.downloadsDir);
      const browser = await LaneBrowser.open({ chromium, door: door.access, downloads, home: "profile" });
      keepCommittingCookies(browser);
      keepNotingOrigins(folder, browser);
      await signOutOfNoted(folder, browser);
      const closed = new Promise<void>((resolve) => {
        browser.on("destroyed", () => browser.pages().length === 0 && resolve());
        request.signal.addEventListener("abort", () => resolve());
        if (request.signal.aborted) resolve();
      });
      // A tab of its own, so that there is no blank page to go back to.
      const blank = browser.pages().map(({ targetId }) => targetId);
      await browser.root.send("Target.createTarget", { url: request.url });
      for (const targetId of blank) await browser.root.send("Target.closeTarget", { targetId });
      request.onOpen();
      await Promise.race([closed, chromium.exited]);
      if (chromium.watchdog.failure) throw chromium.watchdog.failure;
    } finally {
      await chromium.close();
    }
  } finally {
    await door.close();
  }
}

function gateFor(terms: EgressTerms, listener: Pick<SignIn, "onRefused" | "onFailed">): Gate {
  const told = new Set<string>();
  const tell = (url: URL, why: string): void => {
    const origin = originOf(url) ?? url.protocol;
    if (!told.has(origin)) listener.onRefused(origin, why);
    told.add(origin);
  };
  return {
    admit: (request) => {
      if (request.background || request.url.hostname.endsWith(BARRIER_DOMAIN))
        return Promise.reject(new LaneproofError("ORIGIN_DENIED", "This request is the browser's own."));
      const decision = decideEgress(terms, parseRequest(request));
      if (decision.kind !== "refused") {
        return Promise.resolve({
          kind: decision.kind,
          mayBePrivate: mayBePrivate(decision.match),
          leaving: () => undefined,
          ended: () => Promise.resolve(),
        });
      }
      const why = `If signing in needs it, start again with --allow ${originOf(request.url)}.`;
      tell(request.url, why);
      return Promise.reject(
        new LaneproofError("ORIGIN_DENIED", `This origin is outside the slot's binding. ${why}`),
      );
    },
    documentsOf: (url) => (hasOrigin(terms.allow, url.href) ? "any" : "sandboxed"),
    refused: (request, refusal) => tell(request.url, refusal.message),
    failed: ({ url: { origin } }, failure) => {
      const kind = `${origin} ${failure.error}`;
      if (!told.has(kind)) listener.onFailed(origin, failure);
      told.add(kind);
    },
  };
}
