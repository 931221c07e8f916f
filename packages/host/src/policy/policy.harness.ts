import { digestOf, newToken } from "../runtime/token.ts";
import { HostClient } from "../client/host-client.ts";
import { PolicyClient } from "../client/policy-client.ts";

export const EVERYTHING = {
  effects: "allow",
  features: ["downloads", "uploads", "cdp", "exportCookies"],
  scopes: ["sessions", "sessions:save", "sessions:list", "sessions:restore"],
  slots: ["*"],
};

/** Founds an administration on a host: the administrators alice and bob, the approver carol and the auditor dan. */
export async function administer(host) {
  const roles = { alice: "admin", bob: "admin", carol: "approver", dan: "auditor" };
  const tokens = Object.fromEntries(Object.keys(roles).map((name) => [name, newToken()]));
  const as = (name) => new PolicyClient({ url: host.url, token: tokens[name] });
  await new PolicyClient(host).found(
    Object.entries(roles).map(([name, role]) => ({ name, roles: [role], digest: digestOf(tokens[name]) })),
  );
  let count = 0;
  return {
    tokens,
    as,
    /** Drafts, approves and publishes. `grants` maps each actor to its grant. */
    async publish(baseline, grants = {}, more = {}) {
      const { id } = await as("alice").draft({
        policy: {
          format: "laneproof/policy/v1",
          // A draft must change something.
          expiresAt: new Date(Date.UTC(2999, 0, ++count)).toISOString(),
          baseline,
          grants: Object.entries(grants).map(([actor, grant]) => ({ actor, ...grant })),
          ...more,
        },
      });
      await as("bob").decide(id, "approve");
      return (await as("alice").decide(id, "publish")).version;
    },
    /** Pairs an actor with `on`, and gives its client. */
    async pair(actor, on = host) {
      const { code } = await new PolicyClient({ url: on.url, token: tokens.alice }).invite(actor);
      const { credential } = await new PolicyClient({ url: on.url, token: "" }).pair(code);
      return Object.assign(new HostClient({ url: on.url, token: credential }), { credential });
    },
  };
}
