import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, join, posix } from "node:path";
import type { BrowserProblem } from "@laneproof/core";
import { isUnpacked, locateBrowsers } from "./find.ts";

const MOST_SCRIPT_BYTES = 16_384;

/** A browser in a snap or a Flatpak. It has a /tmp of its own, and sees only a part of the machine's files. */
export interface BrowserPackage {
  readonly kind: "snap" | "Flatpak";
  /** A folder that it can always write, at the same path inside and outside. */
  readonly folder: string;
}

/** `paths` are a command, the file that it links to, and the snap's command that it runs. `script` is its text, if it is short. */
export function packageFrom(
  paths: readonly string[],
  script: string,
  home: string,
): BrowserPackage | undefined {
  const text = [...paths, script.replaceAll(/^\s*#.*|\/snap\/bin\//gm, "")].join("\n");
  const snap = /(?:\/snap\/bin\/|\bsnap run )([a-z][\w-]*)/.exec(text)?.[1];
  if (snap !== undefined) return { kind: "snap", folder: posix.join(home, "snap", snap, "common") };
  const id = /(?:\/flatpak\/exports\/bin\/|\bflatpak run (?:-\S+ )*)'?(\w+(?:\.[\w-]+){2,})/.exec(text)?.[1];
  return id === undefined ? undefined : { kind: "Flatpak", folder: posix.join(home, ".var/app", id) };
}

export function packageOf(executable: string): BrowserPackage | undefined {
  if (process.platform !== "linux" || !existsSync(executable)) return undefined;
  const real = realpathSync(executable);
  const script = textOfScript(real);
  // Ubuntu's chromium-browser is a script that runs the snap, or asks for it to be installed.
  const runs = (script.match(/[\w./-]*\/snap\/bin\/[\w-]+/g) ?? []).filter((path) => existsSync(path));
  const linked = basename(real) === "snap" ? `/snap/bin/${basename(executable)}` : real;
  return packageFrom([executable, linked, ...runs], script, realHome());
}

/** Whether snapd's rules let a snap write there. Both paths are real ones. */
export function snapMayWrite({ folder }: BrowserPackage, path: string, home: string): boolean {
  const isUnder = (parent: string): boolean => `${path}/`.startsWith(`${parent}/`);
  if (isUnder(folder)) return true;
  if (isUnder(home)) return !/^(\.|(snap|bin)(\/|$))/.test(posix.relative(home, path));
  return ["/media", "/run/media", "/mnt"].some(isUnder);
}

/** Asked before a start, because a Chromium that cannot use the profile that it is given may open the user's own. */
export function problemWithFolder(executable: string, folder: string): BrowserProblem | undefined {
  const packaged = packageOf(executable);
  if (packaged?.kind !== "snap") return undefined;
  const real = existsSync(folder) ? realpathSync(folder) : folder;
  return snapMayWrite(packaged, real, realHome()) ? undefined : outOfReach(packaged, real);
}

export function outOfReach({ kind, folder }: BrowserPackage, path: string): BrowserProblem {
  return {
    cause: `it is a ${kind}, which cannot write to ${path}`,
    fix: `Use the state folder ${stateFolderIn(folder)} (--state or LANEPROOF_STATE; in tests, set TMPDIR to ${folder}), or install a browser that is not a ${kind}.`,
  };
}

/** Where to make temporary folders that both this process and the browser see. */
export function temporaryFolderFor(executable: string): string {
  const folder = packageOf(executable)?.folder;
  if (folder === undefined) return tmpdir();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Where the only installed browser is a snap or a Flatpak, makes a missing ~/.laneproof a link to a folder that it can write. */
export function linkStateFolder(stateDir: string): void {
  if (process.platform !== "linux" || stateDir !== join(homedir(), ".laneproof")) return;
  try {
    if (lstatSync(stateDir, { throwIfNoEntry: false })) return;
    const packages = locateBrowsers()
      .filter((path) => !isUnpacked(path))
      .map(packageOf);
    if (packages[0] === undefined || packages.includes(undefined)) return;
    const target = stateFolderIn(packages[0].folder);
    mkdirSync(target, { recursive: true, mode: 0o700 });
    symlinkSync(target, stateDir);
  } catch {
    // Another process was first, or the host will say what is wrong with the folder or the browser.
  }
}

function stateFolderIn(folder: string): string {
  return join(folder, "laneproof");
}

function textOfScript(file: string): string {
  try {
    return statSync(file).size > MOST_SCRIPT_BYTES ? "" : readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function realHome(): string {
  return existsSync(homedir()) ? realpathSync(homedir()) : homedir();
}
