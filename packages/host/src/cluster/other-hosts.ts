import { LaneproofError } from "@laneproof/core";
import type { HostStore, SlotAssignment, Store, StoredLane } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import type { Membership } from "./membership.ts";

/** Throws `OTHER_HOST` if the lane is open on another host. */
export async function refuseIfElsewhere({ hosts }: Store, lane: StoredLane | undefined): Promise<void> {
  if (lane === undefined || lane.record !== undefined || lane.host === hosts.writer.host) return;
  const member = (await hosts.members()).find(({ host }) => host === lane.host);
  if (member === undefined) return;
  throw new LaneproofError(
    "OTHER_HOST",
    `Lane ${lane.facts.lane.id} is on the host at ${member.url}. Make the call there.`,
    { details: { host: member.url, device: member.device } },
  );
}

/** Gives a slot's name to one lane at a time across all the hosts of a store. Each host has its own folder for the slot. */
export class SlotOwnership {
  readonly #hosts: HostStore;
  readonly #membership: Membership;

  constructor(hosts: HostStore, membership: Membership) {
    this.#hosts = hosts;
    this.#membership = membership;
  }

  /** Gives nothing if it took the slot, and otherwise who has it, and on which host. */
  async take(assignment: SlotAssignment): Promise<(SlotAssignment & { host: string }) | undefined> {
    const refusal = this.#membership.refusal();
    if (refusal) throw refusal;
    const other = await this.#hosts.takeSlot(assignment).catch(async (error: unknown) => {
      // The write may have committed, with only its reply lost.
      await this.release(assignment.lane);
      throw error;
    });
    if (other === undefined) return undefined;
    const member = (await this.#hosts.members()).find(({ host }) => host === other.host);
    return { ...other, host: member?.url ?? other.host };
  }

  heldBy(assignment: SlotAssignment): Promise<void> {
    return this.#hosts.renameHolder(assignment);
  }

  /** It never rejects: a release that fails is retried later. */
  release(lane: string): Promise<void> {
    return this.#membership.writeWithRetry(() => this.#hosts.releaseSlot(lane)).catch(alreadyGone);
  }
}
