import { createPublicKey } from "node:crypto";
import { LaneproofError } from "@laneproof/core";
import { AuditLog, type Device, type Enrolment, type Store } from "@laneproof/store";
import { type Membership, SINGLE_HOST } from "../cluster/membership.ts";
import type { Trace } from "../runtime/tracing.ts";
import { Administration } from "./administration.ts";
import { Drafts } from "./drafts.ts";
import { Follower } from "./follower.ts";
import { PolicyHistory } from "./history.ts";
import { PolicyInForce } from "./in-force.ts";
import { Pairings } from "./pairings.ts";
import { RefusedCalls } from "./refused-calls.ts";
import { parseSource, Source } from "./source.ts";

const FOLLOW_MS = 1000;

/** Where a host gets signed policy from. Its state folder remembers this, so later hosts there follow it too. */
export interface PolicySource {
  /** Another host's address, a bundle's URL, or a bundle's file. */
  readonly source: string;
  /** The Ed25519 public key that must have signed it, as PEM. */
  readonly publicKey: string;
  /** How often to poll it, in milliseconds. Default: 1000. */
  readonly everyMs?: number;
  /** Called when the source stops giving an acceptable policy. The last good one stays in force. */
  readonly onProblem?: (message: string) => void;
}

/** A device, its audit log, and its policy. */
export interface Governance {
  readonly device: Device;
  readonly audit: AuditLog;
  readonly refusedCalls: RefusedCalls;
  readonly inForce: PolicyInForce;
  readonly history: PolicyHistory;
  readonly drafts: Drafts;
  readonly administration: Administration;
  readonly pairings: Pairings;
  readonly follower: Follower | undefined;
  close(): Promise<void>;
}

interface GovernanceParts {
  readonly stateDir: string;
  readonly device: Device;
  readonly store: Store;
  readonly membership?: Membership | undefined;
}

/** The caller must hold the state folder's lock. */
export async function openGovernance(
  { stateDir, device, store, membership = SINGLE_HOST }: GovernanceParts,
  trace: Trace,
  { policy, ca = [] }: { policy?: PolicySource; ca?: readonly string[] } = {},
): Promise<Governance> {
  const audit = await AuditLog.open(stateDir, device);
  const inForce = await PolicyInForce.load({
    store: store.policies,
    audit,
    device: device.id,
    clock: () => membership.now(),
  });
  const enrolment = policy ? enrolmentIn(policy, device, inForce.enrolment) : inForce.enrolment;
  // A host whose store has the enrolment of another device takes its policy from the store alone.
  const follower =
    enrolment?.source && enrolment.device === device.id
      ? new Follower({
          inForce,
          audit,
          trace,
          everyMs: policy?.everyMs ?? FOLLOW_MS,
          onProblem: policy?.onProblem,
          enrolment,
          source: new Source(enrolment.source, enrolment.publicKey, ca),
        })
      : undefined;
  const refusedCalls = new RefusedCalls(audit);
  const close = async (): Promise<void> => {
    await follower?.close();
    await inForce.close();
    refusedCalls.flush();
    await audit.settled();
  };
  await follower?.start().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const history = new PolicyHistory(store.policies, audit);
  const drafts = new Drafts(store.policies.drafts, inForce, history);
  const administration = new Administration({ stateDir, device, store, audit, inForce, history, drafts });
  const pairings = new Pairings({ device: device.id, store, audit, inForce });
  return { device, audit, refusedCalls, inForce, history, drafts, administration, pairings, follower, close };
}

function enrolmentIn(policy: PolicySource, device: Device, before: Enrolment | undefined): Enrolment {
  if (before?.source === null) {
    throw new LaneproofError(
      "INVALID",
      "This host's store has a policy that is administered there, so it cannot follow another. Leave --policy out, or use another state folder.",
    );
  }
  try {
    const key = createPublicKey(policy.publicKey);
    if (key.asymmetricKeyType !== "ed25519") throw new Error("It is of another type.");
    const publicKey = key.export({ type: "spki", format: "pem" }).toString();
    return { device: device.id, publicKey, source: parseSource(policy.source) };
  } catch (cause) {
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError("INVALID", "The policy's key must be an Ed25519 public key, as PEM.", { cause });
  }
}
