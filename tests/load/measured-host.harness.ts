import { fork } from "node:child_process";
import { once } from "node:events";
import { lstat, mkdtemp, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, readHostAddress } from "@laneproof/host";
import { startReceiver } from "@laneproof/receiver";
import { expect, onTestFinished } from "vitest";
import { descendants } from "../../packages/fixtures/src/stage/processes.ts";
import { ROOT } from "../prover.harness.ts";

const MIB = 2 ** 20;
const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);
const descriptorsOf = async (pid) => (await readdir(`/proc/${pid}/fd`).catch(() => [])).length;

/** Without mapped files, whose share rises and falls with the other Chromiums on the machine. */
async function pssOf(pid) {
  const rollup = await readFile(`/proc/${pid}/smaps_rollup`, "utf8").catch(() => "");
  return sum([...rollup.matchAll(/^Pss_(?:Anon|Shmem):\s+(\d+)/gm)].map(([, kib]) => Number(kib) * 1024));
}

async function bytesIn(folder) {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const sizeOf = async (entry) => {
    const path = join(folder, entry.name);
    const own = (await lstat(path).catch(() => undefined))?.size ?? 0;
    return own + (entry.isDirectory() ? await bytesIn(path) : 0);
  };
  return sum(await Promise.all(entries.map(sizeOf)));
}

/** `laneproof serve` in a process of its own, with a receiver. Both end with the test. `sample` needs Linux. */
export async function measuredHost(...flags) {
  const root = await realpath(await mkdtemp(join(tmpdir(), "lp-")));
  const [state, ca] = [join(root, "state"), join(root, "ca.pem")];
  const receiver = await startReceiver();
  await writeFile(ca, receiver.ca);
  // The gauge counts instances of a class that the bundle does not export, so the host runs from its workspaces.
  const child = fork(
    join(ROOT, "packages/cli/dist/index.js"),
    ["serve", "--state", state, "--ca", ca, ...flags],
    {
      execArgv: [
        "--expose-gc",
        "--disable-warning=ExperimentalWarning",
        "--import",
        new URL("gauge.js", import.meta.url).href,
      ],
      env: { ...process.env, TMPDIR: root, LANEPROOF_KEYS: "file" },
      silent: true,
    },
  );
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGTERM");
    await closed;
    await receiver.close();
    await rm(root, { recursive: true, force: true, maxRetries: 10 });
    expect(stderr).toBe("");
  });
  await Promise.race([once(child.stdout, "data"), closed]);

  async function sample() {
    child.send("sample");
    const [{ heapUsed, rss, lanesInHeap }] = await once(child, "message");
    const browser = (await descendants(child.pid)).map(({ pid }) => pid);
    return {
      lanesInHeap,
      heapMiB: heapUsed / MIB,
      rssMiB: rss / MIB,
      descriptors: await descriptorsOf(child.pid),
      browserMiB: sum(await Promise.all(browser.map(pssOf))) / MIB,
      browserDescriptors: sum(await Promise.all(browser.map(descriptorsOf))),
      browserProcesses: browser.length,
      diskMiB: (await bytesIn(root)) / MIB,
    };
  }
  return {
    client: new HostClient(await readHostAddress(state)),
    url: (await readHostAddress(state)).url,
    receiver,
    sample,
  };
}
