// Measures verify, gate and report on the example run, with 1, 10 and 30 times its evidence.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { composeProof, readSigningKey, writeKeyPair, writeRun } from "@laneproof/reports";
import { loadCatalogue, verifyRun } from "@laneproof/verify";
import { root } from "./tool.js";

const USAGE =
  "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";
const example = join(root, "artifacts", "example");

/**
 * One attempt grows, and not their number, because a check that is quadratic would be so within one.
 *
 * @param {import("@laneproof/verify").Evidence} evidence
 * @param {number} times
 * @returns {import("@laneproof/verify").Evidence}
 */
function grown({ receiver, history, observations, spans, ...rest }, times) {
  const more = (list, change) => [
    ...list,
    ...Array.from({ length: times - 1 }, () => list.map(change)).flat(),
  ];
  return {
    ...rest,
    receiver: more(receiver, (entry) => ({ ...entry, path: `/more${entry.path ?? ""}` })).map(
      (entry, at) => ({ ...entry, seq: at + 1 }),
    ),
    history: more(history, (entry) => entry),
    observations: more(observations, (entry) => ({ ...entry, name: `more-${entry.name}` })),
    spans: more(spans, (span) => ({ ...span, spanId: randomBytes(8).toString("hex") })),
  };
}

const work = mkdtempSync(join(tmpdir(), "readers-"));
try {
  const [keyFile, rules] = [join(work, "key"), join(work, "rules.json")];
  await writeKeyPair(keyFile);
  const { run } = await verifyRun(example);
  const start = {
    ...run,
    startedAt: new Date().toISOString(),
    dirty: false,
    key: await readSigningKey(keyFile),
    versions: {},
  };
  const ids = run.planned.map(({ id }) => id);
  writeFileSync(
    rules,
    JSON.stringify({ format: "laneproof/gate-rules/v1", suites: [], scenarios: ids, commit: "any" }),
  );

  for (const times of [1, 10, 30]) {
    const folder = join(work, String(times));
    mkdirSync(folder);
    const grow = (part) => ({ ...part, evidence: grown(part.evidence, times) });
    const proofs = ids.map((id) => {
      const { attempts } = JSON.parse(readFileSync(join(example, `${id}-proof.json`), "utf8"));
      const larger = attempts.map((attempt) => ({ ...grow(attempt), controls: attempt.controls.map(grow) }));
      return composeProof(start, loadCatalogue().scenarios.get(id), larger);
    });
    await writeRun(folder, start, proofs);
    const bytes = readdirSync(folder)
      .filter((name) => name.endsWith("-proof.json"))
      .reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
    const figures = [["verify"], ["gate", "--rules", rules], ["report", "--out", `${rules}.html`]].map(
      ([command, ...flags]) => {
        const args = [
          "--import",
          USAGE,
          join(root, "bin", "laneproof.js"),
          command,
          folder,
          "--key",
          `${keyFile}.pub`,
          ...flags,
        ];
        const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
        if (status !== 0) throw new Error(`${command} exited ${status}: ${stdout}${stderr}`);
        const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
        return `${command} ${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s, ${Math.round(maxRSS / 1024)} MiB`;
      },
    );
    console.log(`x${times} (${(bytes / 2 ** 20).toFixed(1)} MiB): ${figures.join("; ")}`);
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}
