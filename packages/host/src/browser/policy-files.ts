import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { WEBRTC_THROUGH_PROXY_ONLY } from "./flags.ts";

const FOLDERS = [
  ...["chromium", "chromium-browser", "opt/chrome", "opt/chrome_for_testing", "opt/edge"].map(
    (name) => `/etc/${name}`,
  ),
  "/var/snap/chromium/current",
].map((browser) => `${browser}/policies/managed`);

const LOOSER_WEBRTC = new RegExp(`"WebRtcIPHandling(Url)?"\\s*:(?!\\s*"${WEBRTC_THROUGH_PROXY_ONLY}")`);

/** The text of each managed policy file on Linux, whichever browser it is for. */
export async function policyFiles(): Promise<string[]> {
  const listed = await Promise.all(
    FOLDERS.map(async (folder) => (await readdir(folder).catch(() => [])).map((name) => join(folder, name))),
  );
  return Promise.all(listed.flat().map((file) => readFile(file, "utf8").catch(() => "")));
}

export function mayLoosenWebRtc(text: string): boolean {
  return LOOSER_WEBRTC.test(text);
}

export function maySetProxy(text: string): boolean {
  return /"Proxy(Settings|Mode|Server|ServerMode|PacUrl|BypassList|OverrideRules)"\s*:/.test(text);
}
