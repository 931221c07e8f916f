import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";

/** A real PgBouncer before one database, which it offers as `session` and as `transaction`, each in that pool mode. */
export async function startPgBouncer(program, postgres, database) {
  // It refuses to run as root, and the user that it runs as instead cannot enter root's temporary folder.
  const folder = await mkdtemp("/tmp/pgbouncer-");
  await chmod(folder, 0o777);
  const behind = `host=127.0.0.1 port=${postgres.port} dbname=${database}`;
  await writeFile(join(folder, "users"), `"laneproof" "${postgres.password}"\n`);
  await writeFile(
    join(folder, "pgbouncer.ini"),
    `[databases]
session = ${behind} pool_mode=session
transaction = ${behind} pool_mode=transaction
[pgbouncer]
unix_socket_dir = ${folder}
auth_type = scram-sha-256
auth_file = users
`,
  );
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  const child = spawn(program, ["pgbouncer.ini"], {
    ...user,
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    await rm(folder, { recursive: true });
  });
  let log = "";
  await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => (log += chunk).includes("process up") && resolve());
    void exited.then(() => reject(new Error(log)));
  });
  return (mode) => `postgres://laneproof:${postgres.password}@localhost:6432/${mode}?host=${folder}`;
}

export function findPgBouncer() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, "pgbouncer")).find((path) => existsSync(path));
}
