import type { Protocol } from "devtools-protocol";
import type { LaneBrowser } from "./lane-browser.ts";

/** Deletes some cookies of one of a lane's contexts, by setting them again with an expiry in the past. */
export async function deleteCookies(
  browser: LaneBrowser,
  contextId: string,
  unwanted: (cookie: Protocol.Network.Cookie) => boolean,
): Promise<void> {
  const scope = browser.scope(contextId);
  const { cookies } = await browser.root.send("Storage.getCookies", scope);
  // A cookie of an opaque partition cannot be named, and ends with its frame.
  const expired = cookies
    .filter((one) => unwanted(one) && !one.partitionKeyOpaque)
    .map((one) => ({ ...one, expires: 1 }));
  if (expired.length > 0) await browser.root.send("Storage.setCookies", { ...scope, cookies: expired });
}
