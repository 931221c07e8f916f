import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startHost } from "@laneproof/host";
import { writePrivateFile } from "@laneproof/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { ManagedLane } from "./managed-lane.ts";

async function keptLane() {
  const stateDir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const host = await startHost({ stateDir });
  onTestFinished(() => host.close().then(() => rm(stateDir, { recursive: true, maxRetries: 10 })));
  const lane = await ManagedLane.open(
    {
      host: { stateDir, ca: [], headed: false, idleMs: 1 },
      declaration: { name: "test", owner: "agent", allow: [] },
    },
    () => undefined,
  );
  return { host, lane, file: join(stateDir, "serve.json") };
}

test("no call is made once the state folder has had another host, whoever answers at the port", async () => {
  const { host, lane, file } = await keptLane();
  const call = vi.fn(async () => "made");
  expect(await lane.whileHostLives(call)).toBe("made");

  for (const token of ["next", host.token]) {
    await writePrivateFile(file, JSON.stringify({ url: host.url, token }));
    await expect(lane.whileHostLives(call)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  }
  expect([call.mock.calls.length, (await lane.end("completed")).kind]).toEqual([1, "lost"]);
});

test("a lane whose host has stopped in good order ends with its record", async () => {
  const { host, lane } = await keptLane();
  await host.close();
  expect(await lane.end("completed")).toMatchObject({ record: { ended: { reason: "cancelled" } } });
});
