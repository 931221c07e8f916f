import type { VNode } from "preact";
import {
  checksLine,
  COUNT_COLUMNS,
  countCells,
  countChecks,
  counted,
  folderVerdict,
  type Integrity,
  type Proof,
  restsOnNobody,
  type RunContents,
  shownVerdict,
  subjectLine,
  subjectOf,
  subjectPhrase,
  tally,
  titleOf,
  unexercisedChecks,
  violations,
} from "@laneproof/verify";
import { fields } from "../text/evidence-items.ts";
import {
  brokenDriverLines,
  clipped,
  commitOf,
  headlineOf,
  limitsOfRun,
  scopeOf,
  signatureOf,
  signersWordLine,
} from "../text/wording.ts";
import { Term } from "./glossary.tsx";
import { groupBy } from "./group-by.ts";
import { EvidenceLinks, Facts, FoldedList, List, Problems, Table, VerdictBadge } from "./parts.tsx";

const MOST_SHOWN = 3;

interface Props {
  readonly folder: RunContents & Integrity;
  readonly prefix: string;
}

/** The first screen: the verdict, what went wrong, what was tested, who signed, and what it does not show. */
export function Overview({ folder, prefix }: Props): VNode {
  const { run, proofs, problems, notRejudged = [] } = folder;
  const verdict = folderVerdict(folder);
  const subject = subjectOf(run, proofs);
  return (
    <section id={`${prefix}run`} class="overview">
      <header class={`verdict ${verdict === "pass" && notRejudged.length > 0 ? "signers" : verdict}`}>
        <h1>{headlineOf(folder)}</h1>
        <p>
          laneproof report, target <b>{run.target}</b>:{" "}
          {problems.length > 0 ? "its files are not what was signed" : tally(proofs)}
          {run.shard && `, in one shard of ${run.shard.total}`}
        </p>
        <p class="subject">{subjectLine(subject)}</p>
      </header>
      <Problems problems={problems} />
      {notRejudged.length > 0 && (
        <p class="panel inconclusive">
          {signersWordLine(notRejudged.length)}
          {restsOnNobody(folder) &&
            " No trusted key was checked for this page, and without one such a verdict shows nothing."}
        </p>
      )}
      {problems.length === 0 && <p class="counts">{checksLine(proofs)}</p>}
      <p class="quiet">
        A <Term word="probe" /> tries to break each guarantee, and the <Term word="receiver" />, a separate
        test site, journals what really arrives. A <Term word="control" /> goes without the protection, and
        must show the violation: otherwise the <Term word="check" /> does not hold. The{" "}
        <a href="#-glossary">glossary</a> has the other words.
      </p>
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
          <NotRun folder={folder} />
          <h2>What none of this establishes</h2>
          <List items={limitsOfRun(subject)} />
        </div>
      </div>
      <Table head={["scenario", "verdict", "guarantee", ...COUNT_COLUMNS]} kind="proofs">
        {proofs
          .filter(({ listedOnly }) => !listedOnly)
          .map((proof) => (
            <tr>
              <td>
                <a href={`#${prefix}${proof.id}`}>{titleOf(proof)}</a>
              </td>
              <td>
                <VerdictBadge proof={proof} signers={notRejudged.includes(proof.id)} />
              </td>
              <td>{proof.guarantee}</td>
              {countCells(proof).map((cell, at) => (
                <td data-label={COUNT_COLUMNS[at]}>{cell}</td>
              ))}
            </tr>
          ))}
      </Table>
    </section>
  );
}

function NotRun({ folder: { run, proofs } }: Pick<Props, "folder">): VNode {
  const elsewhere = run.shard?.plan.filter((id) => !proofs.some((proof) => proof.id === id)) ?? [];
  const byReason = groupBy(
    proofs.filter(({ verdict }) => verdict === "not-run"),
    ({ reason }) => reason,
  );
  const items = [
    ...[...byReason].map(([reason, alike]) => `${alike.map(({ id }) => id).join(", ")}: ${reason}`),
    ...brokenDriverLines(proofs),
    ...(elsewhere.length > 0 ? [`Left to other shards: ${elsewhere.join(", ")}.`] : []),
    ...unexercisedChecks(proofs).map(({ scenario, check, why }) => `${scenario}, check ${check}: ${why}`),
  ];
  if (items.length === 0) return <p>Every planned scenario was run, and every check exercised.</p>;
  return (
    <div class="gaps">
      <FoldedList items={items} most={MOST_SHOWN} />
    </div>
  );
}

function FailurePanel({ proof, id }: { proof: Proof; id: string }): VNode | null {
  if (proof.verdict === "pass" || proof.verdict === "not-run") return null;
  const broken = violations(proof);
  const counts = countChecks([proof]);
  const outcome = shownVerdict(proof);
  return (
    <div class={outcome === "fail" ? "panel fail" : "panel inconclusive"}>
      <h2>
        <a href={`#${id}`}>{proof.id}</a>{" "}
        {outcome === "fail"
          ? `failed ${counts.broken} of ${counted(counts.total, "check")}`
          : `is ${outcome}`}
      </h2>
      {broken.length === 0 && <p>{clipped(proof.reason, 600)}</p>}
      {broken.slice(0, MOST_SHOWN).map(({ id: check, finding, evidence }) => (
        <p>
          <code>{check}</code>: {finding}{" "}
          <EvidenceLinks proof={proof} id={id} pointers={evidence.slice(0, 1)} />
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
  const subject = subjectOf(run, proofs);
  const files = subject.files.map(({ path, digest }) => `${path}, ${digest.slice(0, 19)}…`);
  return (
    <Facts
      facts={{
        Subject: subjectPhrase(subject),
        Files: files.length > 0 && <FoldedList items={files} most={MOST_SHOWN} />,
        Commit: <span class={run.dirty ? "doubt" : undefined}>{commitOf(run, subject)}</span>,
        Scope: scopeOf(run),
        Browser: distinct(
          browsers.map(({ version, sandbox }) => `${version}, sandbox ${sandbox ? "on" : "off"}`),
        ),
        Flags: first && (
          <details>
            <summary>
              {counted(Math.max(0, first.commandLine.length - 1), "flag")}; each proof's JSON has its own list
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
