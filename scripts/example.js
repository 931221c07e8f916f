// Makes artifacts/example/ again: a few real proofs, signed with a key whose private half is then deleted.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./tool.js";

const SCENARIOS = ["storage-isolation", "stale-epoch", "file-containment"];

const work = mkdtempSync(join(tmpdir(), "example-"));
const [key, run, example] = [join(work, "key"), join(work, "run"), join(root, "artifacts", "example")];
try {
  for (const args of [
    ["keygen", "--out", key],
    ["prove", ...SCENARIOS, "--key", key, "--out", run],
  ]) {
    execFileSync(process.execPath, [join(root, "bin", "laneproof.js"), ...args], {
      cwd: root,
      stdio: "inherit",
    });
  }
  rmSync(example, { recursive: true, force: true });
  cpSync(run, example, { recursive: true });
  cpSync(`${key}.pub`, join(example, "key.pub"));
} finally {
  rmSync(work, { recursive: true, force: true });
}
