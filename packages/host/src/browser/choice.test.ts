import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readlink, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { browserFor, noteBrowser } from "../slots/slot-browser.ts";
import { SlotFolder } from "../slots/slot-folder.ts";
import { BrowserChoice } from "./choice.ts";
import { linkStateFolder } from "./packaged.ts";
import { trialBrowser } from "./trial.ts";

const root = await realpath(await mkdtemp(join(tmpdir(), "laneproof-test-")));
afterAll(() => rm(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

async function script(name, text) {
  const path = join(root, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { mode: 0o755 });
  return path;
}

/** Answers a host's first commands as a browser does. */
function actAsBrowser({ product = "Chrome/156.0.0.0", contextId = "A", profile = true, devTools = true }) {
  const { createReadStream, writeFileSync, writeSync } = process.getBuiltinModule("node:fs");
  const folder = process.argv.find((flag) => flag.startsWith("--user-data-dir=")).slice(16);
  if (profile) writeFileSync(`${folder}/Last Version`, "");
  const result = { product, arguments: process.argv, defaultBrowserContextId: contextId, sessionId: "S" };
  const write = (message) => writeSync(4, `${JSON.stringify(message)}\0`);
  createReadStream("", { fd: 3 }).on("data", (commands) => {
    for (const text of String(commands).split("\0").slice(0, -1)) {
      const { id, method, sessionId } = JSON.parse(text);
      if (method === "Browser.close") process.kill(process.pid, "SIGKILL");
      if (method === "Target.attachToBrowserTarget")
        write({
          method: "Target.attachedToTarget",
          params: { sessionId: "S", targetInfo: { type: "browser" } },
        });
      const refused = method === "Target.attachToTarget" && !devTools;
      write({ id, sessionId, ...(refused ? { error: { message: "Not allowed" } } : { result }) });
    }
  });
}

const browser = (name, traits = {}) =>
  script(`${name}.cjs`, `#!${process.execPath}\n(${actAsBrowser.toString()})(${JSON.stringify(traits)})`);
const failing = (name, line, end = "exit 1") => script(name, `#!/bin/sh\necho "${line}" >&2\n${end}\n`);

describe.skipIf(process.platform === "win32")("with scripts in place of browsers", () => {
  test("each browser that cannot be used is passed over with its cause, and the sandbox is left as it is", async () => {
    const unusable = [
      [await failing("stub", "Command requires the chromium snap to be installed."), "sudo snap install"],
      [await failing("unsandboxed", "No usable sandbox!"), "Allow user namespaces"],
      [
        await failing("managed", "remote debugging is disallowed by the system admin", "sleep 600"),
        "RemoteDebugging",
      ],
      [await script("unrunnable", "#!/no/such/shell\n"), "ENOENT"],
      [await browser("old", { product: "Chrome/131.0.1.2" }), "Chrome/131.0.1.2 is too old"],
      [await browser("lacking", { contextId: "" }), "lacks a part"],
      [await browser("elsewhere", { profile: false }), "does not use the profile folder"],
      [await browser("no-devtools", { devTools: false }), "DeveloperToolsAvailability"],
    ];
    const good = await browser("good");
    const choice = new BrowserChoice([...unusable.map(([path]) => path), good]);
    const { executable, notice, sandbox } = await trialBrowser(undefined, choice);

    expect([executable, sandbox]).toEqual([
      good,
      process.getuid() !== 0 && !process.env.LANEPROOF_NO_SANDBOX,
    ]);
    expect(choice.passedOver).toEqual(
      unusable.map(([path, why]) => expect.stringMatching(`^${path} .*${why}`)),
    );
    expect(notice).toContain(`Using ${good}, because ${unusable[0][0]} did not start`);
  });

  test("when none starts, the error names each, and a host never changes its browser", async () => {
    const [first, second] = [await failing("first", "one"), await failing("second", "two")];
    await expect(trialBrowser(undefined, new BrowserChoice([first, second]))).rejects.toThrow(
      /\(1\) .*first did not start \(it exited with code 1: one\).*\(2\) .*second .*two/,
    );
    const choice = new BrowserChoice([await browser("fickle"), await browser("spare")]);
    await trialBrowser(undefined, choice);
    await failing("fickle.cjs", "broken");
    await expect(trialBrowser(undefined, choice)).rejects.toThrow(/^\S+fickle.cjs did not start/);
  });

  test("a slot is kept from an older browser, until that has been updated", async () => {
    const folder = new SlotFolder(root, "shop");
    await script("slots/shop/profile/Local State", '{"stability":{"stats_version":"156.0.1.1-64"}}');
    const executable = await browser("own", { product: "Chrome/155.0.0.0" });
    const choice = new BrowserChoice([executable]);
    await expect(browserFor(folder, choice)).rejects.toThrow(/last used with version 156.*is older/);
    await noteBrowser(folder, { executable: "/opt/chrome", version: "Chrome/157.0.0.0" });
    await expect(browserFor(folder, choice)).rejects.toThrow(/Chrome\/157.0.0.0 \(\/opt\/chrome\).*is older/);
    await browser("own", { product: "Chrome/157.0.0.0" });
    expect(await browserFor(folder, choice)).toBe(executable);
  });

  test.runIf(process.platform === "linux")(
    "a snap gets a default state folder that it can write, and is refused any other",
    async () => {
      const [home, snap] = [join(root, "home"), await browser("snap/bin/chromium")];
      await mkdir(home);
      vi.stubEnv("HOME", home).stubEnv("LANEPROOF_BROWSER", snap);
      const own = join(home, "snap/chromium/common/laneproof");
      await expect(trialBrowser(join(home, ".other"))).rejects.toThrow(`Use the state folder ${own}`);
      linkStateFolder(join(home, ".other"));
      expect(existsSync(own)).toBe(false);
      linkStateFolder(join(home, ".laneproof"));
      expect(await readlink(join(home, ".laneproof"))).toBe(own);
      expect((await trialBrowser(join(home, ".laneproof"))).commandLine.join(" ")).toContain(
        `=${dirname(own)}/`,
      );
    },
  );
});
