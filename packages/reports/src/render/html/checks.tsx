import type { VNode } from "preact";
import type { CheckResult, Proof, Witness } from "@laneproof/verify";
import type { EvidenceSet } from "../text/evidence-items.ts";
import { Term } from "./glossary.tsx";
import { anchor, Badge, EvidenceLinks, Table } from "./parts.tsx";

const ORDER: readonly CheckResult["result"][] = ["broken", "not-exercised", "holds", "observed"];

const WITNESSES: Readonly<Record<Witness, string>> = {
  receiver: "the receiver",
  database: "the application's database",
  "operating-system": "the operating system",
  "system-under-test": "the system's own word",
  file: "the file itself",
};

interface Props {
  readonly proof: Proof;
  readonly parts: readonly EvidenceSet[];
  /** The id of the proof's section. */
  readonly id: string;
}

/** Each check's finding in the probe beside its finding in the control, the worst first. */
export function Checks({ proof, parts, id }: Props): VNode {
  const head = [
    <>
      <Term word="check">Check</Term> and <Term word="witness" />
    </>,
    <>
      <Term word="probe">Probe</Term>, on the system under test
    </>,
    <>
      <Term word="control">Control</Term>, without it: the check must break
    </>,
  ];
  const rows = [...proof.checks.entries()].toSorted(
    ([, a], [, b]) => ORDER.indexOf(a.result) - ORDER.indexOf(b.result),
  );
  return (
    <Table head={head} kind="checks">
      {rows.map(([at, check]) => (
        <tr
          id={anchor(id, `/checks/${at}`)}
          class={check.result === "broken" && check.offered !== false ? "broken" : undefined}
        >
          <th>
            {check.id}{" "}
            <small>
              {check.witness ? `Witness: ${WITNESSES[check.witness]}` : "No witness named"}
              {!check.required && check.result !== "observed" && ". Optional"}
            </small>
          </th>
          <td>
            <Result check={check} /> {check.finding}{" "}
            <EvidenceLinks proof={proof} id={id} pointers={check.evidence} />
          </td>
          <td>
            <ControlResult check={check} parts={parts} /> {check.controlFinding}{" "}
            <EvidenceLinks proof={proof} id={id} pointers={check.controlEvidence} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Result({ check: { result, offered } }: { check: CheckResult }): VNode {
  if (result === "observed") return <Badge is={result}>observation, not counted</Badge>;
  if (offered === false) return <Badge is="not-offered">{result.replace("-", " ")}, not offered</Badge>;
  return <Badge is={result} />;
}

function ControlResult({ check, parts }: { check: CheckResult } & Pick<Props, "parts">): VNode {
  if (check.result === "observed" || check.witness === "file") return <Badge is="observed">no control</Badge>;
  if (check.control === "silent") return <Badge is="silent">no control broke it</Badge>;
  const fired = parts.find(({ pointer }) => check.controlEvidence[0]?.startsWith(`${pointer}/`));
  return (
    <Badge is="fired">{fired?.control ? fired.name.toLowerCase() : "control"} broke it, as expected</Badge>
  );
}
