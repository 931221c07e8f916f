import type { VNode } from "preact";
import {
  counted,
  folderVerdict,
  type Integrity,
  type Proof,
  type RunContents,
  tally,
  titleOf,
  violations,
} from "@laneproof/verify";
import { fields } from "../text/evidence-items.ts";
import { clipped, commitOf, HEADLINE, LIMITS, scopeOf, signatureOf } from "../text/wording.ts";
import { Badge, EvidenceLinks, Facts, List, Problems, Table } from "./parts.tsx";

const MOST_SHOWN = 3;

interface Props {
  readonly folder: RunContents & Integrity;
  readonly prefix: string;
}

/** The first screen: the verdict, what went wrong, what was tested, who signed, and what it does not show. */
export function Overview({ folder, prefix }: Props): VNode {
  const { run, proofs, problems } = folder;
  const verdict = folderVerdict(folder);
  const notRun = proofs.filter((proof) => proof.verdict === "not-run");
  const elsewhere = run.shard?.plan.filter((id) => !proofs.some((proof) => proof.id === id)) ?? [];
  return (
    <section id={`${prefix}run`} class="overview">
      <header class={`verdict ${verdict}`}>
        <h1>{HEADLINE[verdict]}</h1>
        <p>
          laneproof report, target <b>{run.target}</b>:{" "}
          {problems.length > 0 ? "its files are not what was signed" : tally(proofs)}
          {run.shard && `, in one shard of ${run.shard.total}`}
        </p>
      </header>
      <Problems problems={problems} />
      {proofs.map((proof) => (
        <FailurePanel proof={proof} id={`${prefix}${proof.id}`} />
      ))}
      <div class="columns">
        <div>
          <h2>What was tested</h2>
          <Tested folder={folder} />
        </div>
        <div>
          <h2>What was not run</h2>
          {notRun.length + elsewhere.length === 0 && <p>Every planned scenario was run.</p>}
          <List items={notRun.map(({ id, reason }) => `${id}: ${reason}`)} />
          {elsewhere.length > 0 && <p>Left to other shards: {elsewhere.join(", ")}.</p>}
          <h2>What none of this establishes</h2>
          <List items={LIMITS} />
        </div>
      </div>
      <Table head={["Scenario", "Verdict", "Guarantee", "Checks hold", "Controls fired"]} kind="proofs">
        {proofs.map(({ id, own, verdict, guarantee, checks }) => (
          <tr>
            <td>
              <a href={`#${prefix}${id}`}>{titleOf({ id, own })}</a>
            </td>
            <td>
              <Badge is={verdict} />
            </td>
            <td>{guarantee}</td>
            <td>{`${checks.filter(({ result }) => result === "holds").length} of ${checks.length}`}</td>
            <td>{`${checks.filter(({ control }) => control === "fired").length} of ${checks.length}`}</td>
          </tr>
        ))}
      </Table>
      <p class="quiet">
        A probe tries to break each guarantee, and the receiver, a separate test site, journals what really
        arrives. A control runs the same probe without the protection, and must show the violation: otherwise
        the check does not count.
      </p>
    </section>
  );
}

function FailurePanel({ proof, id }: { proof: Proof; id: string }): VNode | null {
  if (proof.verdict === "pass" || proof.verdict === "not-run") return null;
  const broken = violations(proof);
  return (
    <div class={`panel ${proof.verdict}`}>
      <h2>
        <a href={`#${id}`}>{proof.id}</a>{" "}
        {proof.verdict === "fail"
          ? `failed ${broken.length} of ${counted(proof.checks.length, "check")}`
          : "is inconclusive"}
      </h2>
      {broken.length === 0 && <p>{clipped(proof.reason, 600)}</p>}
      {broken.slice(0, MOST_SHOWN).map(({ finding, evidence }) => (
        <p>
          {finding} <EvidenceLinks proof={proof} id={id} pointers={evidence.slice(0, 1)} />
        </p>
      ))}
      {broken.length > MOST_SHOWN && <a href={`#${id}`}>and {broken.length - MOST_SHOWN} more</a>}
    </div>
  );
}

function Tested({ folder: { run, proofs, signedBy } }: Pick<Props, "folder">): VNode {
  const environments = proofs.map(({ environment }) => environment);
  const browsers = environments.flatMap(({ browser }) => browser ?? []);
  const distinct = (texts: string[]): string => [...new Set(texts)].join("; ");
  const [first] = browsers;
  return (
    <Facts
      facts={{
        Commit: <span class={run.dirty ? "doubt" : undefined}>{commitOf(run)}</span>,
        Scope: scopeOf(run),
        Policy: run.policy && `${run.policy.file}, ${run.policy.digest}`,
        Browser: distinct(
          browsers.map(({ version, sandbox }) => `${version}, sandbox ${sandbox ? "on" : "off"}`),
        ),
        Flags: first && (
          <details>
            <summary>
              {counted(Math.max(0, first.commandLine.length - 1), "flag")}; each proof has its own list
            </summary>
            <code>{first.commandLine.join(" ")}</code>
          </details>
        ),
        With: distinct(environments.map(({ versions, platform }) => `${fields(versions)}, ${platform}`)),
        When: `${run.startedAt} to ${run.finishedAt}`,
        "Signed by": (
          <>
            <span class={signedBy === null ? "doubt" : undefined}>{signatureOf(run.signer, signedBy)}</span> A
            page cannot vouch for itself: run <code>laneproof verify DIR --key FILE.pub</code>.
          </>
        ),
      }}
    />
  );
}
