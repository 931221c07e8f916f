import { type Body, LaneproofError, READ_BODY_BYTES } from "@laneproof/core";
import type { DoorRequest } from "../http/request.ts";
import { roomFor, takeRoom } from "../runtime/disk-space.ts";
import { LIMITS } from "../runtime/limits.ts";

/** Reads the bodies of a lane's requests to their ends, so that each is judged and compared whole before it leaves. */
export class Bodies {
  readonly #folder: string;
  #spooledBytes = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** `worthKeeping` avoids spooling a large body that would be refused anyway. Call `free` when the request is over. */
  async read(request: DoorRequest, worthKeeping: () => boolean): Promise<{ body: Body; free?: () => void }> {
    const small = await request.body(READ_BODY_BYTES);
    if (small !== undefined || !worthKeeping()) return { body: small ?? {} };
    let taken = 0;
    const free = (): void => {
      this.#spooledBytes -= taken;
      taken = 0;
    };
    // Releases the disk space reserved for the chunk that is being written.
    let giveBack: (() => void) | undefined;
    const count = (bytes: number): void => {
      if (this.#spooledBytes + bytes > LIMITS.uploadBytes) throw tooLarge();
      giveBack?.();
      giveBack = takeRoom("upload", this.#folder, bytes);
      if (giveBack === undefined) throw noRoom();
      this.#spooledBytes += bytes;
      taken += bytes;
    };
    try {
      const length = Number(request.headers["content-length"]);
      if (length > LIMITS.uploadBytes) throw tooLarge();
      if (length > roomFor("upload", this.#folder)) throw noRoom();
      return { body: await request.largeBody(this.#folder, count), free };
    } catch (error) {
      free();
      throw error;
    } finally {
      giveBack?.();
    }
  }
}

function noRoom(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    "The host has no room to keep this upload while it is judged, beside the space that it keeps free. Nothing was sent. Send less, or ask the operator to free space in its state folder.",
  );
}

function tooLarge(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    `A lane uploads at most ${LIMITS.uploadBytes / 2 ** 30} GiB at a time. Nothing was sent. Send less, or wait for the other uploads.`,
  );
}
