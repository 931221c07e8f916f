import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { wayToSignal } from "../runtime/processes.ts";
import { safeFileName } from "./files/download-name.ts";
import { lacksSharedMemory } from "./flags.ts";
import { packageFrom, snapMayWrite } from "./packaged.ts";
import { commandPlaces, namedPlaces, playwrightCache, usualPlaces } from "./places.ts";
import { objectionTo } from "./preferences.ts";
import { problemIn } from "./start-failure.ts";

const windows = (env) => ({ platform: "win32", home: "D:\\Users\\Ada L", env });

test("on Windows, browsers are found with no variable at all, and whatever the case of the names", () => {
  expect(usualPlaces(windows({}))).toEqual(
    expect.arrayContaining([
      "D:\\Users\\Ada L\\AppData\\Local\\Google\\Chrome\\Application\\chrome.exe",
      "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
      "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
    ]),
  );
  expect(usualPlaces(windows({ SystemDrive: "E:", ProgramFiles: "" }))).toContain(
    "E:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
  );
  expect(commandPlaces(windows({ Path: '"C:\\My Tools";;d:\\bin' })).slice(0, 2)).toEqual([
    "C:\\My Tools\\chromium.exe",
    "d:\\bin\\chromium.exe",
  ]);
  expect(playwrightCache(windows({}))).toBe("D:\\Users\\Ada L\\AppData\\Local\\ms-playwright");
});

test("LANEPROOF_BROWSER may be quoted on Windows, and an application on macOS", () => {
  expect(namedPlaces('"C:/My Apps/chrome.EXE"', windows({}))).toEqual(["C:\\My Apps\\chrome.EXE"]);
  expect(namedPlaces("msedge.EXE", windows({ PATH: "C:\\bin" }))).toContain("C:\\bin\\msedge.EXE");
  expect(namedPlaces("/Applications/Google Chrome.app/", { platform: "darwin", home: "/", env: {} })).toEqual(
    ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"],
  );
});

test.each([
  [["/snap/bin/chromium"], "", "/home/ada/snap/chromium/common"],
  [["/usr/local/bin/chrome"], 'exec snap run brave "$@"', "/home/ada/snap/brave/common"],
  [["/var/lib/flatpak/exports/bin/com.google.Chrome"], "", "/home/ada/.var/app/com.google.Chrome"],
  [
    ["/bin/c"],
    "exec flatpak run --arch=x86_64 org.chromium.Chromium",
    "/home/ada/.var/app/org.chromium.Chromium",
  ],
  [["/usr/bin/chromium-browser"], "if ! [ -x /snap/bin/chromium ]; then exit 1; fi", undefined],
  [["/usr/bin/chromium"], "# Unlike snap run chromium\nexec /usr/lib/chromium/chromium", undefined],
])("%j with the script %j has the package folder %s", (paths, script, folder) => {
  expect(packageFrom(paths, script, "/home/ada")?.folder).toBe(folder);
});

test("a snap writes in its own folder and the visible part of the home directory", () => {
  const snap = { kind: "snap", folder: "/home/ada/snap/chromium/common" };
  const allowed = ["/home/ada/state", "/home/ada/work/.state", "/home/ada/snapshots", `${snap.folder}/x`];
  const refused = ["/home/ada/.laneproof", "/home/ada/snap/other/x", "/home/adam/x", "/tmp/x", "/var/lib/x"];
  expect([...allowed, ...refused].filter((path) => snapMayWrite(snap, path, "/home/ada"))).toEqual(allowed);
});

test.each([
  ["Command '/usr/bin/chromium-browser' requires the chromium snap to be installed.", "snap install"],
  ["chrome: error while loading shared libraries: libnss3.so", "install-deps"],
  ["[1:1:FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox!\n#0 0x55 base::debug", "user namespaces"],
  ["[1:ERROR:ozone_platform_x11.cc] Missing X server or $DISPLAY", "needs a display"],
  ["Failed to create /home/ada/.laneproof/SingletonLock: Permission denied (13)", "hidden folder"],
  ["\nDevTools remote debugging is disallowed by the system admin.\n", "RemoteDebuggingAllowed"],
  ["[1:ERROR:startup_browser_creator.cc] Headless mode is disallowed by the system admin.", "HeadlessMode"],
  ["it \u001b[2Jbroke\n[1:ERROR:dbus/bus.cc] Failed to connect to the bus", "it exited: it  [2Jbroke Check"],
])("the output %j is explained with %j", (output, words) => {
  const { cause, fix } = problemIn(output, "it exited");
  expect(`${cause} ${fix}`).toContain(words);
});

test("shared memory that is small or missing is not used", () => {
  expect(lacksSharedMemory(tmpdir(), 1)).toBe(false);
  expect(lacksSharedMemory(tmpdir(), Number.MAX_SAFE_INTEGER)).toBe(true);
  expect(lacksSharedMemory(join(tmpdir(), "no", "such", "folder"), 1)).toBe(true);
});

test.each([
  ["SIGHUP", "win32", true, "kill-tree"],
  ["SIGKILL", "win32", false, "kill-tree"],
  ["SIGINT", "win32", false, "already-sent"],
  ["SIGBREAK", "win32", true, "already-sent"],
  ["SIGINT", "linux", true, "already-sent"],
  ["SIGINT", "darwin", false, "send"],
  ["SIGHUP", "linux", true, "send"],
])("%s on %s (with a terminal: %s) reaches a child by %s", (signal, platform, hasTerminal, way) => {
  expect(wayToSignal(signal, platform, hasTerminal)).toBe(way);
});

test("no download is named as one of Windows' devices", () => {
  const devices = ["NUL", "con .txt", "CONIN$", "conout$.log", "COM¹.txt", "lpt9.tar.gz"];
  expect(devices.map(safeFileName)).toEqual(devices.map((name) => `_${name}`));
  expect(safeFileName("console.txt")).toBe("console.txt");
});

test("a browser that lets no page be attached to is refused with the policy's name", () => {
  expect(objectionTo("devtools-off", undefined, false)?.message).toContain("DeveloperToolsAvailability");
});
