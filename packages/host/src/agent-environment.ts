/** An environment without the shared store's address and secrets. With them, an agent could rewrite the policy of every host. */
export function agentEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^LANEPROOF_STORE(_|$)/i.test(name)));
}
