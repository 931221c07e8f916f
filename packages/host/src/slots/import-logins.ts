import {
  cookieKey,
  cookiesLeftOut,
  describeLeftOut,
  type ImportedCookie,
  type ImportPlan,
  LaneproofError,
  type LeftOut,
  type Origin,
  planImport,
  type SlotName,
  type StorageState,
} from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { BrowserChoice } from "../browser/choice.ts";
import { CdpError } from "../browser/pipe.ts";
import { createDoorIdentity } from "../network-door/identity.ts";
import { allCookies, atEach } from "./logins.ts";
import { withOfflineBrowser } from "./offline-browser.ts";
import { SlotFolder } from "./slot-folder.ts";
import { noteOrigins } from "./visited-origins.ts";

interface Imported {
  readonly imported: { readonly cookies: number; readonly localStorage: number };
  readonly leftOut: readonly LeftOut[];
}

/** Adds to a slot what a storageState has for its origins. It replaces only cookies and items of the same name. */
export async function importLogins(stateDir: string, name: SlotName, state: StorageState): Promise<Imported> {
  const folder = new SlotFolder(stateDir, name);
  if (folder.binding() === undefined)
    throw new LaneproofError(
      "UNAVAILABLE",
      `There is no slot "${name}". Make it with "laneproof slots bind ${name} --allow ORIGIN", which says whose logins go in.`,
    );
  return folder.holding("laneproof slots import", async () => {
    const { cookies, storage, leftOut } = planImport(state, folder.requireBinding().origins, Date.now());
    if (cookies.length + storage.size === 0) throw nothingToImport(name, leftOut);
    const { spkiHash } = createDoorIdentity();
    const settings = { choice: new BrowserChoice(), headed: false, spkiHash };
    noteOrigins(folder, [...storage.keys()]);
    // localStorage comes first, because it can be full.
    const rejected = await withOfflineBrowser(folder, settings, (browser) =>
      addItems(browser, storage).then(() => addCookies(browser, cookies)),
    );
    const imported = {
      cookies: cookies.length - rejected.length,
      localStorage: [...storage.values()].reduce((sum, items) => sum + items.size, 0),
    };
    const rest = [...cookiesLeftOut(rejected, "rejected"), ...leftOut];
    if (imported.cookies + imported.localStorage === 0) throw nothingToImport(name, rest);
    return { imported, leftOut: rest };
  });
}

/** Adds all of them, or puts back what was there. */
async function addItems(browser: LaneBrowser, storage: ImportPlan["storage"]): Promise<void> {
  const before = new Map<Origin, string[][]>();
  let full: Origin | undefined;
  await atEach(browser, [...storage.keys()], async (items, origin) => {
    if (full) return;
    before.set(origin, await items.all());
    const wanted = [...(storage.get(origin) ?? [])];
    await Promise.allSettled(wanted.map(([key, value]) => items.set(key, value)));
    // Chromium 156 reports no error for an item that does not fit.
    const kept = new Map((await items.all()).map(([key, value]) => [key, value]));
    if (wanted.some(([key, value]) => kept.get(key) !== value)) full = origin;
  }).catch(browserFailed);
  if (full === undefined) return;
  await atEach(browser, [...before.keys()], async (items, origin) => {
    const touched = storage.get(origin) ?? new Map<string, string>();
    await Promise.all([...touched.keys()].map((key) => items.remove(key)));
    for (const [key = "", value = ""] of before.get(origin) ?? [])
      if (touched.has(key)) await items.set(key, value);
  }).catch(browserFailed);
  throw new LaneproofError(
    "LIMIT",
    `The localStorage of ${full} has no room for the file's items, so nothing was imported. Take the large ones out of the file, or import it into a new slot.`,
  );
}

/** Returns those that the browser did not keep. One bad cookie fails a whole command, and some are dropped silently. */
async function addCookies(browser: LaneBrowser, cookies: ImportPlan["cookies"]): Promise<ImportedCookie[]> {
  const add = (cookie: ImportedCookie): Promise<unknown> =>
    browser.root
      .send("Storage.setCookies", { cookies: [cookie] })
      .catch((error: unknown) => error instanceof CdpError || browserFailed(error));
  await Promise.all(cookies.map(add));
  const kept = new Map(
    (await allCookies(browser).catch(browserFailed)).map((one) => [cookieKey(one), one.value]),
  );
  return cookies.filter((cookie) => kept.get(cookieKey(cookie)) !== cookie.value);
}

function browserFailed(cause: unknown): never {
  throw new LaneproofError(
    "BROWSER_FAILED",
    "The browser failed during the import, so the slot may have only a part of the file. Import it again.",
    { cause },
  );
}

function nothingToImport(name: SlotName, leftOut: readonly LeftOut[]): LaneproofError {
  const more = leftOut.length > 10 ? `; and ${leftOut.length - 10} more` : "";
  const found =
    leftOut.length === 0
      ? "It is empty."
      : `It has ${leftOut.slice(0, 10).map(describeLeftOut).join("; ")}${more}.`;
  const fix =
    leftOut.length > 0 && leftOut.every(({ why }) => why === "outside")
      ? `Bind the slot to the right origins with "laneproof slots bind ${name} --allow ORIGIN", or give another file.`
      : "Sign in again, and save a new file.";
  return new LaneproofError(
    "INVALID",
    `The file has no login for the slot "${name}", so nothing was imported. ${found} ${fix}`,
  );
}
