import type { PolicyStatus } from "@laneproof/core";

/** Whether the signed-in person may decide effects and grants. Without a policy the operator may. */
export function decidesEffects({ caller, policy }: PolicyStatus): boolean {
  return caller.roles?.includes("approver") ?? policy === null;
}

/** Why the signed-in person can change nothing here, if they cannot. The host refuses them in any case. */
export function whyReadOnly({ caller, policy }: PolicyStatus): string | undefined {
  if (!caller.roles?.includes("admin"))
    return "You are an auditor: you can read everything here, and change nothing.";
  return policy?.source ? `This host follows ${policy.source}. Changes are made there.` : undefined;
}
