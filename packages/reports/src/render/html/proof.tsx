import type { VNode } from "preact";
import { checksLine, type Proof, proofFileName, type RunContents, titleOf } from "@laneproof/verify";
import { type EvidenceSet, evidenceSetsOf } from "../text/evidence-items.ts";
import { limitsOf, parametersOf, repeatCommand } from "../text/wording.ts";
import { Checks } from "./checks.tsx";
import { type Citations, citationsOf } from "./citations.ts";
import { ControlFacts } from "./controls.tsx";
import { EvidenceTable } from "./evidence.tsx";
import { groupBy } from "./group-by.ts";
import { Facts, FoldedList, List, VerdictBadge } from "./parts.tsx";
import { Timeline } from "./timeline.tsx";
import { Waterfall } from "./waterfall.tsx";

const MOST_SITES_SHOWN = 6;

interface Props {
  readonly folder: RunContents;
  readonly proof: Proof;
  readonly prefix: string;
}

export function ProofSection({ folder: { run, notRejudged = [] }, proof, prefix }: Props): VNode {
  const id = `${prefix}${proof.id}`;
  const signers = notRejudged.includes(proof.id);
  const parts = evidenceSetsOf(proof);
  const decidingAttempt = proof.attempts.findIndex(({ traceId }) => traceId === proof.traceId);
  const deciding = parts.filter(({ attempt }) => attempt === decidingAttempt);
  const citations = citationsOf(proof);
  const cited = new Set([...citations.keys()].map((pointer) => pointer.split("/").slice(0, -2).join("/")));
  const journals = parts.filter(
    (part) =>
      part.attempt === decidingAttempt || cited.has(part.pointer) || part.evidence.error !== undefined,
  );
  const controls = deciding.flatMap(({ name, control }) =>
    control ? [[name, <ControlFacts control={control} />] as const] : [],
  );
  return (
    <section id={id} class={proof.verdict === "pass" ? "proof passed" : "proof"}>
      <nav>
        <a href={`#${prefix}run`}>Overview</a> <a href="#-glossary">Glossary</a>
      </nav>
      <h2>
        <VerdictBadge proof={proof} signers={signers} /> {titleOf(proof)}
      </h2>
      <p class="guarantee">{proof.guarantee}</p>
      {signers && (
        <p class="panel inconclusive">
          This verdict is the signer's, and was not worked out again: this laneproof does not have that
          version of the scenario. The findings below, and what they cite, are also as the signer gave them.
        </p>
      )}
      <Facts
        facts={{
          [signers ? "The signer says" : "Verdict"]: proof.reason,
          Checks: proof.checks.length > 0 && checksLine([proof]),
          "Does not establish": <List items={limitsOf(proof)} />,
          Sites: sitesOf(deciding),
          ...Object.fromEntries(controls),
          "Run with": parametersOf(proof),
          "Repeat it": <code>{repeatCommand(run, proof)}</code>,
        }}
      />
      {deciding.map((part) => (
        <figure class={part.control ? "control" : "probe"}>
          <h3>{headingOf(part)}</h3>
          <Timeline proof={proof} part={part} id={id} />
        </figure>
      ))}
      {proof.checks.length > 0 && <Checks proof={proof} parts={parts} id={id} />}
      {journals.map((part) => (
        <Journal
          proof={proof}
          part={part}
          id={id}
          citations={citations}
          whole={part.attempt === decidingAttempt && explainsVerdict(proof, part)}
        />
      ))}
      {deciding[0] && <Waterfall part={deciding[0]} />}
      <p class="quiet">
        Scenario version {proof.scenarioVersion ?? 1}, {proof.scenarioDigest}. Run {proof.runId}. All the
        evidence is in {proofFileName(proof.id)}.
      </p>
    </section>
  );
}

function headingOf({ name, control }: EvidenceSet): string {
  return control
    ? `${name}, without the protection: violations are expected`
    : `${name}, on the system under test`;
}

/** A failure is the probe's. What made a proof inconclusive may be in a control too. */
function explainsVerdict({ verdict }: Proof, { control }: EvidenceSet): boolean {
  return verdict === "inconclusive" || (verdict === "fail" && !control);
}

/** The receiver's sites. Those with one role share a line. */
function sitesOf(parts: readonly EvidenceSet[]): VNode | false {
  const sites = parts.flatMap(({ evidence }) => evidence.sites ?? []);
  const items = [...groupBy(sites, ({ role }) => role)].map(([role, alike]) => (
    <>
      <b>{[...new Set(alike.map(({ name }) => name))].join(", ")}</b>: {role}
    </>
  ));
  return items.length > 0 && <FoldedList items={items} most={MOST_SITES_SHOWN} />;
}

interface JournalProps {
  readonly proof: Proof;
  readonly part: EvidenceSet;
  readonly id: string;
  readonly citations: Citations;
  readonly whole: boolean;
}

function Journal({ proof, part, id, citations, whole }: JournalProps): VNode {
  const { attempt, evidence, pointer, traceId } = part;
  const which =
    proof.attempts.length > 1 && `, attempt ${attempt + 1}, seed ${proof.attempts[attempt]?.seed}`;
  return (
    <details class={part.control ? "journal control" : "journal probe"}>
      <summary>
        <b>{headingOf(part)}.</b> {whole ? "Evidence" : "Cited evidence"} of {proof.id}
        {which}
      </summary>
      {evidence.error !== undefined && <pre class="panel inconclusive">{evidence.error}</pre>}
      <EvidenceTable part={part} id={id} citations={citations} whole={whole} />
      <p class="quiet">
        Trace {traceId}. Every entry and span, and the browser's flags, are at{" "}
        <code>{`${proofFileName(proof.id)}#${pointer}`}</code>.
      </p>
    </details>
  );
}
