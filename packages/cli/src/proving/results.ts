import { join } from "node:path";
import type { ProveResult } from "@laneproof/fixtures";
import { applicationTable, type SigningKey } from "@laneproof/reports";
import {
  keyId,
  type Plan,
  proofFileName,
  REPORT_FILE,
  runVerdict,
  subjectLine,
  tally,
} from "@laneproof/verify";
import { say, sayTable } from "../terminal/print.ts";
import { sayProofs } from "../terminal/proof-table.ts";

export type RunResult = Omit<ProveResult, "foreign"> & Pick<Plan, "suite">;

export function planJson({ suite, scenarios }: Plan): object {
  return { suite, scenarios: scenarios.map(({ scenario: { $schema: _hint, ...scenario } }) => scenario) };
}

export function sayPlan({ scenarios }: Plan): void {
  sayTable(scenarios.map(({ scenario: { id, guarantee } }) => [id, guarantee]));
}

export function resultJson({ runId, subject, suite, proofs }: RunResult, out: string): object {
  return {
    verdict: runVerdict(proofs),
    runId,
    subject,
    suite,
    out,
    proofs: proofs.map(({ id, verdict, reason, traceId, checks, own, listedOnly, notOffered }) => {
      const file = join(out, proofFileName(id));
      return { id, verdict, reason, traceId, file, checks, own, listedOnly, notOffered };
    }),
  };
}

export function sayResult({ proofs, subject }: RunResult, out: string, seed: number | undefined): void {
  sayProofs(out, proofs);
  const applications = applicationTable(proofs);
  sayTable(applications);
  if (applications.length > 0) say();
  say(subjectLine(subject));
  const seeded = seed === undefined ? "" : ` Seed ${seed}.`;
  say(`${tally(proofs)}.${seeded} The evidence is in ${out}: open ${join(out, REPORT_FILE)}.`);
}

export function saySigner(key: SigningKey): void {
  if (key.custody !== "throwaway") return say(`Signed with the key ${keyId(key.privateKey)}.`);
  say(
    "Signed with a throwaway key, which says nothing of who ran this. For a signature that does, use --key.",
  );
}
