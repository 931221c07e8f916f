import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startHost } from "@laneproof/host";
import { expect, onTestFinished, test, vi } from "vitest";
import { KeptLane } from "./kept-lane.ts";

test("no call is made once the state folder has another host or none, whoever answers at the port", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const host = await startHost({ stateDir });
  onTestFinished(() => host.close().then(() => rm(stateDir, { recursive: true, maxRetries: 10 })));
  const lane = await KeptLane.open(
    {
      host: { stateDir, ca: [], headed: false, idleMs: 1 },
      declaration: { name: "test", owner: "agent", allow: [] },
    },
    () => undefined,
  );
  const call = vi.fn(async () => "made");
  expect(await lane.whileHostLives(call)).toBe("made");

  const file = join(stateDir, "serve.json");
  for (const change of [
    () => writeFile(file, JSON.stringify({ url: host.url, token: "next" })),
    () => rm(file),
  ]) {
    await change();
    await expect(lane.whileHostLives(call)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  }
  expect([call.mock.calls.length, (await lane.end("completed")).kind]).toEqual([1, "lost"]);
});
