import { spawn } from "node:child_process";
import { createHash, sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const MANIFEST = "manifest.dsse.json";
/** So that a run of the tests can be repeated. `SEED` gives other orders and schedules. */
export const SEEDED = ["--seed", process.env.SEED ?? "1"];

export function startNode(args, cwd, env = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const done = new Promise<typeof output & { code: number | null }>((resolve) =>
    child.once("close", (code) => resolve({ code, ...output })),
  );
  return { child, output, done };
}

export const startLaneproof = (args, cwd, env = {}) =>
  startNode([join(ROOT, "bin/laneproof.js"), ...args], cwd, env);
export const laneproof = (args, cwd, env = {}) => startLaneproof(args, cwd, env).done;
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const readStatement = (folder) =>
  JSON.parse(Buffer.from(readJson(folder, MANIFEST).payload, "base64").toString());

export function editJson(file, edit) {
  const value = readJson(file);
  edit(value);
  writeFileSync(file, JSON.stringify(value));
}

/** Signs a folder as it now is, as a dishonest holder of the key would: from the DSSE text, with none of our code. */
export function resign(folder, keyFile, edit = (_statement) => {}) {
  const statement = readStatement(folder);
  for (const { name, digest } of statement.subject) {
    digest.sha256 = createHash("sha256")
      .update(readFileSync(join(folder, name)))
      .digest("hex");
  }
  edit(statement);
  const payloadType = "application/vnd.in-toto+json";
  const payload = Buffer.from(JSON.stringify(statement));
  const signed = Buffer.concat([
    Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `),
    payload,
  ]);
  const signatures = [{ sig: sign(null, signed, readFileSync(keyFile)).toString("base64url") }];
  writeFileSync(
    join(folder, MANIFEST),
    JSON.stringify({ payloadType, payload: payload.toString("base64url"), signatures }),
  );
}
