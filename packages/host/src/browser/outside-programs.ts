import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";

/** The links that Chromium hands to the desktop without asking anybody, headless too. For its `policy.url_blocklist`. */
export const UNPROMPTED_LINKS = ["mailto:*", "news:*", "snews:*"];

const OPENERS = ["xdg-open", "xdg-email", "xdg-settings", "xdg-mime"];

/**
 * The environment for a browser that starts no program of the desktop's. On Linux it runs one of `OPENERS` for a link of
 * any other scheme than the web's, or asks the desktop's portal over D-Bus. These stand-ins in `folder` come first and do nothing.
 */
export async function withoutOpeners(folder: string): Promise<NodeJS.ProcessEnv> {
  if (process.platform !== "linux") return process.env;
  await mkdir(folder, { recursive: true });
  await Promise.all(OPENERS.map((name) => writeFile(join(folder, name), "#!/bin/sh\n", { mode: 0o700 })));
  return {
    ...process.env,
    PATH: [folder, process.env.PATH].join(delimiter),
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
  };
}
