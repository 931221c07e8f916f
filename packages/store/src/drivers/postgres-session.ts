import { LaneproofError } from "@laneproof/core";
import type { ClientBase } from "pg";

const POOLER_ROUNDS = 4;
/** A machine that stalls for a few seconds in mid-transaction must not lose it, and with it an effect. */
const LEAST_IDLE_MS = 5000;

/**
 * Sets what the store depends on, whatever the defaults of the server, the database and the role are.
 * It is a statement, because PgBouncer 1.18 rejects the start-up parameter `options`.
 */
export async function pinSettings(client: ClientBase, timeoutMs: number): Promise<void> {
  const settings = {
    // A ledger transaction waits for a row lock, and must then see what the one before it wrote.
    default_transaction_isolation: "read committed",
    lock_timeout: 0,
    // A paused or cut-off host must not keep the ledger's lock from the others.
    idle_in_transaction_session_timeout: Math.max(Math.ceil(timeoutMs / 2), LEAST_IDLE_MS),
    statement_timeout: Math.ceil(timeoutMs),
    tcp_keepalives_idle: Math.ceil(timeoutMs / 1000),
    tcp_keepalives_interval: 1,
    tcp_keepalives_count: 3,
    // An effect leaves only once it is on disk.
    synchronous_commit: "on",
    // Times are floats, and are compared for equality after a round trip.
    extra_float_digits: 3,
    client_encoding: "UTF8",
  };
  await client.query(
    Object.entries(settings)
      .map(([name, value]) => `set ${name} = '${value}'`)
      .join("; "),
  );
}

/** Throws if a pooler lends server sessions by the transaction, so that settings and locks would go astray. */
export async function requireOwnSessions(connect: () => Promise<ClientBase>): Promise<void> {
  const sessionOf = async (client: ClientBase): Promise<number | undefined> =>
    (await client.query<{ pid: number }>("select pg_backend_pid() as pid")).rows[0]?.pid;
  const first = await connect();
  const own = await sessionOf(first);
  // Only a pooler greets a client with another process id than the server's.
  if (own === (first as { processID?: number }).processID) return;
  const second = await connect();
  for (let round = 0; round < POOLER_ROUNDS; round++) {
    if ((await sessionOf(second)) !== own && (await sessionOf(first)) === own) continue;
    throw new LaneproofError(
      "INVALID",
      "The store is behind a pooler in transaction or statement mode, where a connection does not keep its time-outs, isolation level and locks. Set pool_mode = session for this database, or connect directly.",
    );
  }
}
