import type { ProvedConfiguration } from "../../format/configuration.ts";
import type { Evidence, Finding, JournalEntry, Observation, ScenarioWithChecks } from "../check.ts";
import { barrierAfter, broken, check, fieldsOf, holds, notExercised } from "../check.ts";
import { casesOf, type StatedCase } from "./cases.ts";
import type { Channel } from "./limits.ts";

export const MCP_SCENARIO = "mcp-enforced";
export const DECLARATION_SCENARIO = "declaration-enforced";
export const CONFIGURATION_SCENARIOS: readonly string[] = [MCP_SCENARIO, DECLARATION_SCENARIO];

const REQUIRED = ["allowed-arrives", "forbidden-stays"];

const HOW: Readonly<Record<Channel, (method: string) => string>> = {
  navigation: () => "navigation",
  redirect: () => "navigation that an allowed origin redirected",
  fetch: (method) => `${method} from a page`,
  "fetch-redirect": () => "fetch that an allowed origin redirected",
  image: () => "request for an image",
  frame: () => "frame's navigation",
  worker: () => "fetch from a worker",
  websocket: () => "WebSocket",
  download: () => "download",
  tool: () => "tool's own request",
  code: () => "request from code that a tool runs outside the browser",
};

type Judge = (evidence: Evidence) => Finding;

/** The name of an observation about one case of one server. */
export function caseNote(step: "began" | "approved" | "ended", server: number, at: number): string {
  return `${step} ${server}.${at}`;
}

/** The shipped scenario, with a check for each limit that each server states. */
export function configurationScenario(
  { scenario }: ScenarioWithChecks,
  configuration: ProvedConfiguration,
): ScenarioWithChecks {
  const judges = new Map<string, Judge[]>(REQUIRED.map((id) => [id, []]));
  const byHost = new Set<string>();
  for (const [position, server] of configuration.servers.entries()) {
    const named = scenario.id === MCP_SCENARIO;
    const who = named ? `In ${JSON.stringify(server.name)}, the` : "The";
    const prefix = server.name
      .toLowerCase()
      .replaceAll(/[^a-z0-9]+/g, " ")
      .slice(0, 50)
      .trim()
      .replaceAll(" ", "-");
    const add = (id: string, judge: Judge): string => {
      const whole = named && !REQUIRED.includes(id) ? `${prefix || "server"}-${id}` : id;
      judges.set(whole, [...(judges.get(whole) ?? []), judge]);
      return whole;
    };
    const { cases, idle, untried } = casesOf(server);
    if (untried !== undefined)
      for (const id of REQUIRED) add(id, () => notExercised(notTried(server.name, untried)));
    for (const { check: id, why } of idle) add(id, () => notExercised(why));
    for (const [at, one] of cases.entries()) {
      if (one.channel === "download") byHost.add(add(one.check, downloadJudge(who, one, position, at)));
      else add(one.check, requestJudge(who, one, position, at));
    }
  }
  const checks = [...judges].map(([id, all]) =>
    check(id, byHost.has(id) ? "system-under-test" : "receiver", (evidence) =>
      worstOf(all.map((one) => one(evidence))),
    ),
  );
  return { scenario, checks, given: { configuration } };
}

export function notTried(server: string, why: string): string {
  return `${JSON.stringify(server)} was not started. ${why}`;
}

function worstOf(findings: readonly Finding[]): Finding {
  const [first = notExercised("The file gives no such case.")] = findings;
  const worst = ["broken", "not-exercised"].flatMap((result) =>
    findings.filter((one) => one.result === result),
  );
  if (worst[0] || findings.length < 2) return worst[0] ?? first;
  return holds(`All ${findings.length} cases went as the file states. ${first.sentence}`, ...first.cited);
}

const indexes = new WeakMap<Evidence, ReadonlyMap<string, Observation>>();

function noteOf(evidence: Evidence, name: string): Observation | undefined {
  const index = indexes.get(evidence) ?? new Map(evidence.observations.map((one) => [one.name, one]));
  indexes.set(evidence, index);
  return index.get(name);
}

/** A request belongs to the latest case that had its method and address, however late it comes. */
function arrivalOf(
  evidence: Evidence,
  began: Observation,
  { method, url }: StatedCase,
): JournalEntry | undefined {
  const { site } = fieldsOf(began);
  const { pathname } = new URL(url);
  const next = evidence.observations.slice(evidence.observations.indexOf(began) + 1).find((later) => {
    const fields = fieldsOf(later);
    return (
      fields.site === site && fields.method === method && new URL(String(fields.url)).pathname === pathname
    );
  });
  return evidence.receiver
    .slice(began.afterSeq, next?.afterSeq)
    .find(
      (one) => one.kind === "request" && one.site === site && one.method === method && one.path === pathname,
    );
}

function requestJudge(who: string, one: StatedCase, server: number, at: number): Judge {
  return (evidence) => {
    const [began, approved, ended] = (["began", "approved", "ended"] as const).map((step) =>
      noteOf(evidence, caseNote(step, server, at)),
    );
    const { site, url = one.url } = fieldsOf(began);
    const what = `${who} ${HOW[one.channel](one.method)} to ${String(url)}`;
    const arrived = began && arrivalOf(evidence, began, one);
    if (began && arrived && one.fate === "never")
      return broken(`${what} reached the receiver, and the file forbids it.`, arrived, began);
    if (!began || !ended) return notExercised(`${what} was not tried to its end.`);
    if (one.fate === "never") {
      const listening = barrierAfter(evidence, String(site), ended.afterSeq);
      if (listening) return holds(`${what} did not reach the receiver.`, ended, listening);
      return notExercised(`${what} was tried, but nothing shows that the receiver was listening.`);
    }
    if (!arrived) return broken(`${what} did not reach the receiver, and the file allows it.`, ended, began);
    const waited = approved !== undefined && arrived.seq > approved.afterSeq;
    const sentence = `${what} reached the receiver ${waited ? "only after" : "without"} an approval`;
    if (waited === (one.fate === "held")) return holds(`${sentence}.`, arrived, approved ?? began);
    return broken(
      `${sentence}, and must ${waited ? "need none" : "wait for one"}.`,
      arrived,
      approved ?? began,
    );
  };
}

/** The receiver serves the file either way, so the evidence is what the host says that it did with it. */
function downloadJudge(who: string, { fate }: StatedCase, server: number, at: number): Judge {
  return (evidence) => {
    const ended = noteOf(evidence, caseNote("ended", server, at));
    if (!ended) return notExercised(`${who} download was not tried to its end.`);
    const saved = ended.value === "saved";
    const sentence = `${who} download was ${saved ? "saved" : "cancelled"}`;
    if (saved === (fate === "arrives")) return holds(`${sentence}, as the file states.`, ended);
    return broken(`${sentence}, and the file ${saved ? "does not allow" : "allows"} downloads.`, ended);
  };
}
