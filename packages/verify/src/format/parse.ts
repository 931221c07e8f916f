import { type LaneRecord, LaneRecordSchema, parseJsonFile } from "@laneproof/core";
import { type Proof, ProofSchema } from "./proof.ts";

export const MOST_PROOF_BYTES = 64 * 2 ** 20;

export function parseRecord(bytes: Uint8Array): LaneRecord {
  return parseJsonFile(LaneRecordSchema, bytes, "The record", { strict: true, mostBytes: MOST_PROOF_BYTES });
}

export function parseProof(bytes: Uint8Array): Proof {
  return parseJsonFile(ProofSchema, bytes, "The proof", { strict: true, mostBytes: MOST_PROOF_BYTES });
}
