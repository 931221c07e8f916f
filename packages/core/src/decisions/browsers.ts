/** The oldest Chromium on which proofs have run. No guard is known to hold on an older one. */
const OLDEST_CHROMIUM = 150;

/** Why a browser cannot be used, and what to do about it. */
export interface BrowserProblem {
  readonly cause: string;
  readonly fix: string;
}

export interface KnownBrowser {
  readonly executable: string;
  /** As `Browser.getVersion` gives it: `Chrome/156.0.8078.159`, or `Edg/156.0.4100.2`. */
  readonly version: string;
}

const UPDATE = "Update it, or set LANEPROOF_BROWSER to a newer Chromium, Chrome or Edge.";

/** `complete` says whether it answered all that the host asks of a browser as it starts. */
export function problemWithVersion(version: string, complete: boolean): BrowserProblem | undefined {
  const { name, major } = partsOf(version);
  const needed = `laneproof needs version ${OLDEST_CHROMIUM} or later`;
  if (major < OLDEST_CHROMIUM) return { cause: `${version} is too old: ${needed}`, fix: UPDATE };
  if (name === "HeadlessChrome")
    return {
      cause: "it is Chromium's headless shell, whose settings the host cannot check",
      fix: "Set LANEPROOF_BROWSER to a full Chromium, Chrome or Edge.",
    };
  if (complete) return undefined;
  return { cause: `${version} lacks a part of the DevTools protocol: ${needed}`, fix: UPDATE };
}

export interface SlotOpening {
  /** The browser that last had the slot's profile, if it has one. Where nobody noted that, the profile may tell a number. */
  readonly last: KnownBrowser | { readonly executable?: undefined; readonly major: number } | undefined;
  readonly next: KnownBrowser;
  /** Whether `next` is used only because another browser did not start. */
  readonly isFallback: boolean;
}

/** Chromium may delete a database that a newer version wrote, and promises nothing for another maker's profile. */
export function riskToSlot({ last, next, isFallback }: SlotOpening): string | undefined {
  if (last === undefined) return undefined;
  const now = partsOf(next.version);
  if (last.executable === undefined) {
    if (now.major < last.major)
      return `was last used with version ${last.major}, and ${described(next)} is older`;
    return isFallback
      ? `does not say which browser last used it, and ${described(next)} is a fallback`
      : undefined;
  }
  const before = partsOf(last.version);
  const difference =
    before.name === now.name ? now.major < before.major && "older" : "another kind of browser";
  return difference
    ? `was last used with ${described(last)}, and ${described(next)} is ${difference}`
    : undefined;
}

function described({ version, executable }: KnownBrowser): string {
  return `${version} (${executable})`;
}

/** `major` is NaN for a version of an unknown form, which is neither older nor newer than any. */
function partsOf(version: string): { name: string; major: number } {
  const [, name = version, major] = /^([^/]*)\/(\d+)/.exec(version) ?? [];
  return { name, major: Number(major) };
}
