import type { Proof } from "@laneproof/verify";
import { MOST_LINKS } from "./parts.tsx";

/** A check's use of one item of evidence. */
export interface Citation {
  readonly check: string;
  /** The check's place in the proof. */
  readonly at: number;
  readonly sentence: string;
  /** Set if the item is what broke the check: `broken` in a probe, and `fired` in a control. */
  readonly violation?: "broken" | "fired";
}

/** By the pointer of the item that they cite. */
export type Citations = ReadonlyMap<string, readonly Citation[]>;

export function citationsOf({ checks }: Proof): Citations {
  const citations = new Map<string, Citation[]>();
  const cite = (pointers: readonly string[], citation: Citation): void => {
    for (const pointer of new Set(pointers.slice(0, MOST_LINKS))) {
      const others = citations.get(pointer) ?? [];
      others.push(pointer === pointers[0] ? citation : { ...citation, violation: undefined });
      citations.set(pointer, others);
    }
  };
  for (const [at, { id: check, result, control, ...found }] of checks.entries()) {
    const broken = result === "broken" ? "broken" : undefined;
    const fired = control === "fired" ? "fired" : undefined;
    cite(found.evidence, { check, at, sentence: found.finding, violation: broken });
    cite(found.controlEvidence, { check, at, sentence: found.controlFinding, violation: fired });
  }
  return citations;
}
