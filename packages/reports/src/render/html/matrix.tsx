import type { VNode } from "preact";
import type { CheckResult, Integrity, RunContents } from "@laneproof/verify";
import { Badge, Table, VerdictBadge } from "./parts.tsx";

type Column = RunContents & Integrity & { readonly prefix: string };

/** Every check, by target. */
export function Matrix({ runs }: { runs: readonly Column[] }): VNode {
  const scenarios = new Map<string, Map<string, CheckResult[]>>();
  for (const [column, { proofs }] of runs.entries()) {
    for (const proof of proofs) {
      const rows = scenarios.get(proof.id) ?? new Map<string, CheckResult[]>();
      scenarios.set(proof.id, rows);
      for (const check of proof.checks) {
        const cells = rows.get(check.id) ?? [];
        cells[column] = check;
        rows.set(check.id, cells);
      }
    }
  }
  const heads = runs.map(({ run, prefix, problems }) => (
    <>
      <a href={`#${prefix}run`}>{run.target}</a> {problems.length > 0 && <Badge is="not-intact" />}
    </>
  ));
  return (
    <section>
      <h1>Channel by target</h1>
      <p class="quiet">
        "Not offered" marks a guarantee that the target never made, beside what was observed. A channel whose
        control stayed silent is not exercised, and counts for nobody. Each target's own report follows.
      </p>
      <div class="scroll" tabIndex={0}>
        <Table head={["Channel", ...heads]} kind="matrix">
          {[...scenarios].map(([id, rows]) => (
            <>
              <tr class="group">
                <th>{id}</th>
                {runs.map(({ proofs, prefix, notRejudged = [] }) => {
                  const proof = proofs.find((one) => one.id === id);
                  return (
                    <td>
                      {proof ? (
                        <a href={`#${prefix}${id}`}>
                          <VerdictBadge proof={proof} signers={notRejudged.includes(id)} />
                        </a>
                      ) : (
                        "not planned"
                      )}
                    </td>
                  );
                })}
              </tr>
              {[...rows].map(([channel, cells]) => (
                <tr>
                  <td>{channel}</td>
                  {runs.map((_, column) => (
                    <Cell check={cells[column]} />
                  ))}
                </tr>
              ))}
            </>
          ))}
        </Table>
      </div>
    </section>
  );
}

function Cell({ check }: { check: CheckResult | undefined }): VNode {
  if (!check) return <td class="quiet">not run</td>;
  const seen = {
    holds: "held",
    broken: "got through",
    "not-exercised": "not exercised",
    observed: "observed",
  }[check.result];
  return (
    <td title={check.finding}>
      {check.offered === false ? (
        <Badge is="not-offered">not offered: {seen}</Badge>
      ) : (
        <Badge is={check.result} />
      )}
    </td>
  );
}
