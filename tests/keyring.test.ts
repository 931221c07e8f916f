import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { connectMcp, settingsOfTests } from "./mcp.harness.ts";
import { ROOT } from "./prover.harness.ts";

const run = promisify(execFile);
const installed = ["dbus-daemon", "gnome-keyring-daemon"].every(
  (name) => !spawnSync(name, ["--version"]).error,
);

const OPEN_DEVICE = `const { openDevice } = await import("@laneproof/store");
const device = await openDevice(process.argv[1]);
console.log(device.custody, device.key("audit").toString("hex"));`;

/** A bus and a Secret Service of the test's own. The bus can start no program, so nobody is asked for a password. */
async function startDesktop() {
  const home = await mkdtemp(join(tmpdir(), "laneproof-keyring-"));
  const children = [];
  const stop = async () => {
    for (const child of children.splice(0).toReversed()) if (child.kill("SIGKILL")) await once(child, "exit");
  };
  onTestFinished(() => stop().then(() => rm(home, { recursive: true })));
  const address = `unix:path=${join(home, "session")}`;
  const bare = { PATH: process.env.PATH, HOME: home };
  const terminal = { ...bare, DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: home };
  const policy =
    '<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>';
  await writeFile(join(home, "bus.conf"), `<busconfig><listen>${address}</listen>${policy}</busconfig>`);
  const start = (program, ...args) => children[children.push(spawn(program, args, { env: terminal })) - 1];
  const ask = (path, ...call) =>
    run("dbus-send", ["--session", "--print-reply", "--dest=org.freedesktop.secrets", path, ...call], {
      env: terminal,
    });

  await once(
    start("dbus-daemon", `--config-file=${join(home, "bus.conf")}`, "--print-address").stdout,
    "data",
  );
  start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets").stdin.end("a password");
  const [service, login] = ["/org/freedesktop/secrets", "/org/freedesktop/secrets/collection/login"];
  const defaultKeyring = () => ask(service, "org.freedesktop.Secret.Service.ReadAlias", "string:default");
  await expect.poll(async () => (await defaultKeyring()).stdout).toContain(login);
  const lock = () => ask(service, "org.freedesktop.Secret.Service.Lock", `array:objpath:${login}`);
  return { home, bare, terminal, lock, stop };
}

test.runIf(process.platform === "linux" && (installed || process.env.LANEPROOF_TEST_ALL))(
  "a key that a terminal put in a real keyring opens from a bare environment, and an MCP client is told when it cannot",
  async () => {
    const { home, bare, terminal, lock, stop } = await startDesktop();
    const open = async (env) =>
      (await run(process.execPath, ["--input-type=module", "-e", OPEN_DEVICE, home], { env, cwd: ROOT }))
        .stdout;
    const made = await open(terminal);
    expect(made).toMatch(/^keyring /);
    expect(await open(bare)).toBe(made);

    const device = await readFile(join(home, "device.json"));
    await lock();
    const { LANEPROOF_KEYS: _file, ...settings } = settingsOfTests();
    await expect(
      connectMcp(["--state", home, "--allow", "shop.example"], { ...settings, ...bare }),
    ).rejects.toThrow("Unlock the keyring");
    await stop();
    await expect(
      open({ ...bare, DBUS_SESSION_BUS_ADDRESS: terminal.DBUS_SESSION_BUS_ADDRESS }),
    ).rejects.toThrow("not running");
    expect(await readFile(join(home, "device.json"))).toEqual(device);
    expect(existsSync(join(home, "device.key"))).toBe(false);
  },
);
