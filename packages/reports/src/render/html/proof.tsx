import type { VNode } from "preact";
import { type CheckResult, counted, type Proof, type Run, titleOf } from "@laneproof/verify";
import { fields, type EvidenceSet, evidenceSetsOf } from "../text/evidence-items.ts";
import { repeatCommand } from "../text/wording.ts";
import { EvidenceTable } from "./evidence.tsx";
import { Badge, EvidenceLinks, Facts, List, Table } from "./parts.tsx";
import { Timeline } from "./timeline.tsx";
import { Waterfall } from "./waterfall.tsx";

interface Props {
  readonly proof: Proof;
  /** The id of the proof's section. */
  readonly id: string;
}

export function ProofSection({ run, proof, id }: Props & { run: Run }): VNode {
  const parts = evidenceSetsOf(proof);
  const deciding = proof.attempts.findIndex(({ traceId }) => traceId === proof.traceId);
  const shown = parts.filter(({ attempt }) => attempt === deciding);
  const cited = citations(proof);
  const rank = ({ result }: CheckResult): number => ["broken", "not-exercised", "holds"].indexOf(result);
  return (
    <section id={id} class="proof">
      <h2>
        <Badge is={proof.verdict} /> {titleOf(proof)}
      </h2>
      <p class="guarantee">{proof.guarantee}</p>
      <Facts
        facts={{
          Verdict: proof.reason,
          "Repeat it": <code>{repeatCommand(run, proof)}</code>,
          "Does not establish": <List items={proof.nonClaims} />,
        }}
      />
      {shown.map((part) => (
        <figure>
          <h3>{part.removes === undefined ? "The probe, with the protection" : "A control, without it"}</h3>
          {part.removes !== undefined && <p class="quiet">Removed: {part.removes}</p>}
          <Timeline proof={proof} part={part} id={id} />
        </figure>
      ))}
      {proof.checks.length > 0 && (
        <Table head={["Check", "With the protection", "Without it (control)"]} kind="checks">
          {proof.checks
            .toSorted((a, b) => rank(a) - rank(b))
            .map((check) => (
              <CheckRow proof={proof} id={id} check={check} />
            ))}
        </Table>
      )}
      {shown[0] && <Waterfall part={shown[0]} />}
      <h3 class="screen">All evidence</h3>
      {parts.map((part) => (
        <details class="screen">
          <summary>{partTitle(proof, part)}</summary>
          {part.evidence.error !== undefined && <pre class="panel inconclusive">{part.evidence.error}</pre>}
          <EvidenceTable part={part} id={id} cited={cited} />
          <p class="quiet">
            Trace {part.traceId}. {part.removes} {part.evidence.browser?.version}{" "}
            <code>{part.evidence.browser?.commandLine.join(" ")}</code>
          </p>
        </details>
      ))}
      <p class="quiet">
        Scenario {proof.scenarioDigest}. Parameters: {fields(proof.parameters) || "none"}. Run {proof.runId}.
      </p>
    </section>
  );
}

function CheckRow({ proof, id, check }: Props & { check: CheckResult }): VNode {
  const unpromised = check.offered === false;
  return (
    <tr class={check.result === "broken" && !unpromised ? "broken" : undefined}>
      <th>
        {check.id} {!check.required && <span class="quiet">optional</span>}
      </th>
      <td>
        <Badge is={unpromised ? "not-offered" : check.result} /> {check.finding}{" "}
        <EvidenceLinks proof={proof} id={id} pointers={check.evidence} />
      </td>
      <td>
        <Badge is={check.control} /> {check.controlFinding}{" "}
        <EvidenceLinks proof={proof} id={id} pointers={check.controlEvidence} />
      </td>
    </tr>
  );
}

function partTitle({ attempts }: Proof, { attempt, removes, evidence }: EvidenceSet): string {
  const which = `Attempt ${attempt + 1}, seed ${attempts[attempt]?.seed}, ${removes === undefined ? "probe" : "control"}`;
  const sizes = [
    `${evidence.receiver.length} from the receiver`,
    `${evidence.history.length} from the host`,
    counted(evidence.observations.length, "observation"),
    counted(evidence.spans.length, "span"),
  ];
  return `${which}: ${sizes.join(", ")}`;
}

/** For each item of evidence that shows a violation, the ids of the checks that it breaks. */
function citations({ checks }: Proof): Map<string, string[]> {
  const cited = new Map<string, string[]>();
  for (const { id, result, control, evidence, controlEvidence } of checks) {
    for (const pointer of [result === "broken" && evidence[0], control === "fired" && controlEvidence[0]]) {
      if (pointer) cited.set(pointer, [...(cited.get(pointer) ?? []), id]);
    }
  }
  return cited;
}
