import { loadCatalogue } from "../../catalogue/catalogue.ts";

const { scenarios } = loadCatalogue();

export const done = (result = null) => ({ answer: "done", result });
export const REFUSED = { answer: "refused", message: "No." };
export const ERROR = { answer: "error", message: "It broke." };

export const entry = (kind, path) => ({ kind, path });
export const request = (path, query = "") => ({ kind: "request", path, query });
export const saw = (name, value = null) => ({ name, value });
export const did = (step, action, tab, { load = tab, colour = "" } = {}) =>
  request(`/did/${step}/${action}/${tab}`, `?load=${load}&colour=${colour}`);

/** Evidence from journal entries and observations, in the order in which they happened. */
function evidenceOf(events) {
  const [receiver, observations] = [[], []];
  for (const event of [...events, entry("barrier")]) {
    if ("name" in event) observations.push({ ...event, afterSeq: receiver.length });
    else receiver.push({ ...event, site: "app", seq: receiver.length + 1 });
  }
  return { receiver, observations, history: [], spans: [] };
}

/** The ids of a scenario's checks by their result, with "all" for all of them. `events` may be nested. */
export function results(id, events) {
  const { scenario, checks } = scenarios.get(id)!;
  const evidence = evidenceOf(events.flat(Infinity));
  const having = (result) =>
    checks
      .filter((check) => check.judge(evidence, scenario.parameters).result === result)
      .map((check) => check.id);
  const holding = having("holds");
  return { broken: having("broken"), holds: holding.length === checks.length ? "all" : holding };
}
