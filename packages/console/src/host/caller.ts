import type { PolicyStatus } from "@laneproof/core";

/** Whether the signed-in person may decide effects and grants. Without a policy the operator may. */
export function decidesEffects({ caller, policy }: PolicyStatus): boolean {
  return caller.roles?.includes("approver") ?? policy === null;
}

/** Why the signed-in person can change nothing here, if they cannot. The host refuses them in any case. */
export function whyReadOnly({ caller, policy }: PolicyStatus): string | undefined {
  if (!caller.roles?.includes("admin")) {
    return caller.roles?.includes("auditor")
      ? "You are an auditor: you can read everything here, and change nothing but your own credential."
      : "You are an approver: you can change nothing here but your own credential.";
  }
  return policy?.source ? `This host follows ${policy.source}. Changes are made there.` : undefined;
}
