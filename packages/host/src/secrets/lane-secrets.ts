import { LaneproofError } from "@laneproof/core";

/** The secrets with which one lane may sign in. */
export class LaneSecrets {
  readonly names: readonly string[] = [];

  static open(names: readonly string[]): Promise<LaneSecrets> {
    if (names.length === 0) return Promise.resolve(new LaneSecrets());
    return Promise.reject(new LaneproofError("UNAVAILABLE", "There is no such secret."));
  }
}
