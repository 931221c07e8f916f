import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";

/** The link schemes that Chromium opens in a desktop program with no prompt, headless too. For `policy.url_blocklist`. */
export const UNPROMPTED_LINKS = ["mailto:*", "news:*", "snews:*"];

const OPENERS = ["xdg-open", "xdg-email", "xdg-settings", "xdg-mime"];

/**
 * An environment in which the browser cannot start desktop programs. On Linux it runs one of `OPENERS` for a non-web link,
 * or asks the desktop portal over D-Bus. So no-op stubs in `folder` come first on PATH, and D-Bus is off.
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
