import type { LaneRecord } from "@laneproof/core";
import type { VNode } from "preact";
import { counted, type Integrity, type RecordsContents } from "@laneproof/verify";
import { fields } from "../text/evidence-items.ts";
import { signatureOf } from "../text/wording.ts";
import { Facts, List, Problems, Table } from "./parts.tsx";

export function Records({
  folder: { records, problems, signer, signedBy },
}: {
  folder: RecordsContents & Integrity;
}): VNode {
  const intact = problems.length === 0;
  return (
    <>
      <section class="overview">
        <header class={intact ? "verdict" : "verdict not-intact"}>
          <h1>{intact ? "Intact" : "Not intact"}</h1>
          <p>laneproof report on {counted(records.length, "lane record")}</p>
        </header>
        <Problems problems={problems} />
        <Facts
          facts={{
            "Signed by": signatureOf(signer, signedBy),
            "Not established":
              "A record is the host's own account of a real lane. It has no receiver and no control, so it is no proof.",
          }}
        />
        <div class="scroll" tabIndex={0}>
          <Table
            head={["Lane", "Ended", "Clean-up", "Refusals", "Effects", "Of unknown outcome", "Broken checks"]}
          >
            {records.map(({ lane, ended, refusals, effects, checks }, at) => (
              <tr>
                <td>
                  <a href={`#lane-${at}`}>{lane.name}</a>
                </td>
                <td>{ended.reason}</td>
                <td>{ended.cleanup}</td>
                <td>{refusals.reduce((sum, { count }) => sum + count, 0)}</td>
                <td>{effects.length}</td>
                <td>{effects.filter(({ state }) => state === "unknown").length}</td>
                <td>{checks.filter(({ result }) => result === "broken").length}</td>
              </tr>
            ))}
          </Table>
        </div>
      </section>
      {records.map((record, at) => (
        <Record record={record} id={`lane-${at}`} />
      ))}
    </>
  );
}

function Record({ record, id }: { record: LaneRecord; id: string }): VNode {
  const { lane, ended, effects, history } = record;
  const screenshots = record.readiness.flatMap(({ at, outcome, screenshot }) => {
    if (!screenshot) return [];
    const kept =
      "file" in screenshot
        ? `${screenshot.file}, ${counted(screenshot.bytes, "byte")}, SHA-256 ${screenshot.sha256}`
        : `not kept (${screenshot.notKept})`;
    return `${at}, ${outcome}: ${kept}`;
  });
  return (
    <section id={id} class="proof">
      <h2>Lane {lane.name}</h2>
      <Facts
        facts={{
          Goal: record.declaration.goal,
          Id: lane.id,
          When: `${lane.openedAt} to ${ended.at}`,
          Host: `${fields(record.provider)}; ${fields(record.isolation)}; policy ${record.policyVersion ?? "none"}`,
          Declared: <code>{JSON.stringify(record.declaration)}</code>,
          Account: fields(record.account),
          Screenshots: screenshots.length > 0 && <List items={screenshots} />,
        }}
      />
      {effects.length > 0 && (
        <div class="scroll" tabIndex={0}>
          <Table head={["Effect", "Epoch", "State", "Why"]}>
            {effects.map(({ method, url, epoch, state, status, reason }) => (
              <tr>
                <td>{`${method} ${url}`}</td>
                <td>{epoch}</td>
                <td>{`${state} ${status ?? ""}`}</td>
                <td>{reason}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
      <div class="scroll" tabIndex={0}>
        <Table head={["Time", "Epoch", "Event", "Detail"]}>
          {history.map(({ at, epoch, kind, ...rest }) => (
            <tr>
              <td>{at}</td>
              <td>{epoch}</td>
              <td>{kind}</td>
              <td>{fields(rest)}</td>
            </tr>
          ))}
        </Table>
      </div>
    </section>
  );
}
