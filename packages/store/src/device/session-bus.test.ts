import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sessionBus } from "./session-bus.ts";

test.runIf(process.platform === "linux")(
  "the environment's bus comes first, then a remembered one that lives, then the usual one",
  async () => {
    const folder = await mkdtemp(join(tmpdir(), "laneproof-test-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    for (const name of ["bus", "my bus"]) {
      const server = createServer((socket) => socket.destroy()).listen(join(folder, name));
      onTestFinished(() => void server.close());
      await once(server, "listening");
    }
    const [env, remembered] = [{ XDG_RUNTIME_DIR: folder }, `unix:path=${folder}/my%20bus,guid=1`];
    expect(await sessionBus({ ...env, DBUS_SESSION_BUS_ADDRESS: "disabled:" }, remembered)).toBe("disabled:");
    expect(await sessionBus(env, remembered)).toBe(remembered);
    for (const dead of [`unix:path=${folder}/gone`, `unix:path=${folder}`, "unixexec:path=/bin/true", ""])
      expect(await sessionBus(env, dead)).toBe(`unix:path=${folder}/bus`);
  },
);
