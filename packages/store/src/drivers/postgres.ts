import { isIP } from "node:net";
import { LaneproofError, messageOf } from "@laneproof/core";
import { type Dialect, PostgresDialect, type PostgresPoolClient } from "kysely";
import type { Client as PgClient, ClientConfig, PoolClient } from "pg";
import { pinSettings, requireOwnSessions } from "./postgres-session.ts";

/** A PostgreSQL URL. Throws if `text` is none, and never repeats it, because it may hold a password. */
export function parseStoreUrl(text: string): URL {
  const url = /^postgres(ql)?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  // With an unescaped "#", "/" or "?" in it, a password would pass for another part, and be printed as one.
  const astray = url && (url.hash !== "" || `${url.pathname}${url.username ? "" : url.search}`.includes("@"));
  if (url !== undefined && !astray) return url;
  throw new LaneproofError(
    "INVALID",
    "The store must be a URL like postgres://USER@HOST:5432/DATABASE, with any special character in it percent-encoded. Leave it out to use SQLite in the state folder.",
  );
}

/** The URL as it may be printed and stored. */
export function withoutPassword(url: URL): string {
  const shown = new URL(url);
  shown.password = "";
  for (const name of ["password", "sslpassword"]) shown.searchParams.delete(name);
  return shown.href;
}

/** Throws unless each connection to `url` has a session of its own, directly or through a pooler. */
export async function requireSessions(url: URL, timeoutMs: number): Promise<void> {
  const { Client } = await import("pg");
  const clients: PgClient[] = [];
  await requireOwnSessions(async () => {
    const client = new Client(configOf(url, timeoutMs)).on("error", ignore);
    clients.push(client);
    await client.connect().catch((cause: unknown) => Promise.reject(firstOf(cause) as Error));
    return client;
  }).finally(() => clients.forEach((client) => void client.end().catch(ignore)));
}

/** No call waits longer than `timeoutMs`, and the server waits half of that for a host that stops in mid-transaction. */
export async function postgresDialect(url: URL, timeoutMs: number, connections: number): Promise<Dialect> {
  const { Pool, TypeOverrides, types: builtIn } = await import("pg");
  const types = new TypeOverrides();
  types.setTypeParser(builtIn.builtins.INT8, Number);
  const pool = new Pool({ ...configOf(url, timeoutMs), max: connections, allowExitOnIdle: true, types });
  // A lost connection fails the next query. With no listener, its event would end the process.
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const failure = (cause: unknown): LaneproofError =>
    new LaneproofError(
      "STORE_FAILED",
      `The store at ${url.host || "its socket"} failed (${messageOf(firstOf(cause))}). Ask the operator to check the database and the way to it.`,
      { cause: firstOf(cause) },
    );
  const pinned = new WeakSet<PoolClient>();
  const connect = async (): Promise<PostgresPoolClient> => {
    let client: PoolClient | undefined;
    try {
      client = await pool.connect();
      if (!pinned.has(client)) await pinSettings(client, timeoutMs);
      pinned.add(client);
      return failingOnce(client, failure);
    } catch (cause) {
      client?.release(true);
      throw failure(cause);
    }
  };
  return new PostgresDialect({ pool: { connect, end: () => pool.end() } });
}

function configOf(url: URL, timeoutMs: number): ClientConfig {
  const target = new URL(url);
  const password = process.env.LANEPROOF_STORE_PASSWORD;
  if (password && url.password === "" && !url.searchParams.has("password"))
    target.searchParams.set("password", password);
  if (!isLocal(url) && !url.searchParams.has("sslmode")) target.searchParams.set("sslmode", "verify-full");
  return {
    connectionString: target.href,
    application_name: "laneproof",
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
  };
}

/** After a failure nobody knows what state a connection is in, so it is closed, which also rolls back. */
function failingOnce(client: PoolClient, failure: (cause: unknown) => LaneproofError): PostgresPoolClient {
  let failed: LaneproofError | undefined;
  const query = async (sql: string, values: readonly unknown[]): Promise<unknown> => {
    if (failed) throw failed;
    try {
      return await client.query(sql, values.map(withoutNul));
    } catch (cause) {
      throw (failed = failure(cause));
    }
  };
  return { query, release: () => client.release(failed !== undefined) } as PostgresPoolClient;
}

/** PostgreSQL takes no NUL in a text. Stored JSON escapes it, so one can only be in an id that matches nothing. */
function withoutNul(value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value;
}

function isLocal(url: URL): boolean {
  const host = url.searchParams.get("host") || decodeURIComponent(url.hostname) || process.env.PGHOST || "";
  const loopback = host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
  return loopback || host === "" || host.startsWith("/");
}

/** A name with several addresses fails with an error that has no message of its own. */
function firstOf(cause: unknown): unknown {
  return cause instanceof AggregateError ? cause.errors[0] : cause;
}

function ignore(): void {}
