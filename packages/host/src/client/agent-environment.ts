import { existsSync } from "node:fs";
import { join } from "node:path";
import { defaultStateDir } from "../runtime/state-folder.ts";

const STORE_VARIABLES = /^LANEPROOF_STORE(_|$)/i;
const POSTGRES_CREDENTIALS = /^PG(PASSWORD|PASSFILE|SERVICE|SERVICEFILE|SSLKEY)$/i;

/**
 * An environment without the shared store's address and secrets. With them, an agent could rewrite the policy of every host.
 * Where no store is shared, PostgreSQL's own variables are for a database of the agent's, and stay.
 */
export function agentEnvironment(env: NodeJS.ProcessEnv, stateDir = defaultStateDir(env)): NodeJS.ProcessEnv {
  const shares = Boolean(env.LANEPROOF_STORE) || existsSync(join(stateDir, "store.json"));
  const isSecret = (name: string): boolean =>
    STORE_VARIABLES.test(name) || (shares && POSTGRES_CREDENTIALS.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isSecret(name)));
}
