import { accessSync, constants, statfsSync } from "node:fs";

/** Renderers crash once /dev/shm is full, and a container's has 64 MB (Chromium 150; 156 uses memfd where it can). */
const LEAST_SHARED_MEMORY = 2 ** 31;

const DISABLED_FEATURES = [
  // Each context's window otherwise preloads these pages: 57 MB a context instead of 19 (Chromium 156).
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  // After each navigation Chromium would start a renderer for that context, and end the one that it had for another.
  "SpareRendererForSitePerProcess",
  // A new frame host and compositor for every document make each navigation a fifth more costly (Chromium 156).
  "RenderDocument",
  // A cached page keeps its scripts, and would bring back what an earlier holder planted.
  "BackForwardCache",
  // These try https:// first, which is another origin than the one that was asked for.
  "HttpsUpgrades",
  "HttpsFirstBalancedModeAutoEnable",
  // Background traffic that the switches below do not cover.
  "AutofillServerCommunication",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "Translate",
  "MediaRouter",
  "DialMediaRouteProvider",
];

/** Chromium's sandbox is on, unless it cannot be (as root) or the user turns it off for a CI runner. */
export function sandboxWanted(env: NodeJS.ProcessEnv = process.env): boolean {
  return process.getuid?.() !== 0 && env.LANEPROOF_NO_SANDBOX !== "1";
}

/** Whether Chromium must keep its shared memory in the temporary folder. Of the packages, only Debian's sees to that. */
export function lacksSharedMemory(folder = "/dev/shm", least: number = LEAST_SHARED_MEMORY): boolean {
  try {
    accessSync(folder, constants.W_OK);
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < least;
  } catch {
    return true;
  }
}

/** The flags of a quiet browser for automation. None of them is a guard, so controls use them too. */
export function browserFlags({ headed = false }: { headed?: boolean } = {}): string[] {
  return [
    ...(headed ? [] : ["--headless", "--hide-scrollbars", "--mute-audio"]),
    ...(sandboxWanted() ? [] : ["--no-sandbox"]),
    ...(process.platform === "linux" && lacksSharedMemory() ? ["--disable-dev-shm-usage"] : []),
    `--disable-features=${DISABLED_FEATURES.join(",")}`,
    // Otherwise a screenshot of a tab in the background waits for a frame that never comes (Chromium 156).
    "--enable-features=CDPScreenshotNewSurface",
    // Otherwise keys and clicks are acknowledged and dropped until a new document has drawn its first frame.
    "--allow-pre-commit-input",
    // The window's own animations, which cost work and layers in every context. Pages keep theirs.
    ...(headed ? [] : ["--animation-duration-scale=0"]),
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    // Otherwise the third crash of the GPU process, which one page can cause, ends the browser.
    "--disable-gpu-process-crash-limit",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-quic",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    // Otherwise Edge may start itself again, without its pipe.
    "--edge-skip-compat-layer-relaunch",
    "--enable-automation",
    "--force-color-profile=srgb",
    "--no-default-browser-check",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,800",
  ];
}

/** Without this Chromium goes around a proxy for loopback addresses. */
export const PROXY_BYPASS_NOTHING = "<-loopback>";

export const WEBRTC_THROUGH_PROXY_ONLY = "disable_non_proxied_udp";

/** The guard flags resolve no name, so whatever the browser sends outside a lane fails before it has a socket. */
const NOWHERE = "http://nowhere.invalid";

/** The flags that leave a browser no way out but a network door. `proxyServer` is the door of the profile itself. */
export function guardFlags({
  spkiHash,
  proxyServer,
}: {
  spkiHash: string;
  proxyServer: string | undefined;
}): string[] {
  // A managed policy overrides the proxy flags, but not this rule, which sends every connection of a slot to its door.
  const loopback = proxyServer ? `MAP 127.0.0.1 ${new URL(proxyServer).host}` : "EXCLUDE 127.0.0.1";
  return [
    `--proxy-server=${proxyServer ?? NOWHERE}`,
    `--proxy-bypass-list=${PROXY_BYPASS_NOTHING}`,
    `--ignore-certificate-errors-spki-list=${spkiHash}`,
    // STUN is the one way out that ignores a proxy. The `--force-webrtc-…` spelling does nothing (Chromium 156).
    `--webrtc-ip-handling-policy=${WEBRTC_THROUGH_PROXY_ONLY}`,
    // For a person's own middle click in a window. The doors do not rely on it: see `wouldPasteSelection`.
    "--blink-settings=selectionClipboardBufferAvailable=false",
    // Its pickers and dropped handles can write to the host's files. Sites then fall back on file inputs and downloads.
    "--disable-blink-features=FileSystemAccessLocal",
    // The door resolves names. A DNS lookup by the browser itself would be a way to send data out.
    `--host-resolver-rules=${loopback}, MAP * ~NOTFOUND`,
  ];
}
