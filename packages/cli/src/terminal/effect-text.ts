import type { Effect, OpenEffect, ShownField } from "@laneproof/core";
import { say, tableLines } from "./print.ts";

const BRIEF_FIELDS = 8;
const BRIEF_CHARACTERS = 60;

/** Prints effects as a table, each with what a person needs to approve it or to look it up. What a page wrote is quoted. */
export function sayEffects(effects: readonly Effect[], length: "brief" | "whole"): void {
  const rows = effects.map(({ id, lane, epoch, state, unheard, status, method, url, operations = [] }) => [
    id,
    lane,
    String(epoch),
    unheard && state === "answered" ? "answered, unheard" : state,
    String(status ?? "-"),
    [method, url, ...operations].join(" "),
  ]);
  const [head, ...lines] = tableLines([["effect", "lane", "epoch", "state", "status", "request"], ...rows]);
  say(head);
  effects.forEach((effect, at) => {
    say(lines[at]);
    sayDetails(effect, length);
  });
}

function sayDetails(effect: Effect & Pick<OpenEffect, "site">, length: "brief" | "whole"): void {
  const { state, name, sentAs, fields = [], decisions = [] } = effect;
  const line = (label: string, text: string | undefined): void =>
    text ? say(`  ${label.padEnd(8)} ${text}`) : undefined;
  const action = effect.action && `${effect.action}${sentAs === undefined ? "" : ` (sent as ${sentAs})`}`;
  line("name", name);
  line("action", action);
  line("cause", effect.cause);
  line("time", new Date(effect.createdAt).toISOString());
  if (length === "brief") line("fields", briefly(fields));
  else for (const field of fields) line("field", `${spelled(field)}${field.oneTime ? " (one-time)" : ""}`);
  line("warning", state === "held" ? effect.warning : undefined);
  line("look at", effect.site?.url);
  line("reason", effect.reason);
  for (const { decision, by, at } of decisions)
    line("decision", `${decision}, by ${by} at ${new Date(at).toISOString()}`);
}

function briefly(fields: readonly ShownField[]): string {
  const telling = fields.filter(({ oneTime, value }) => !oneTime && value !== "");
  const clipped = ({ name, value }: ShownField): ShownField => ({
    name,
    value:
      value !== undefined && value.length > BRIEF_CHARACTERS ? `${value.slice(0, BRIEF_CHARACTERS)}…` : value,
  });
  const more = telling.length > BRIEF_FIELDS ? [`and ${telling.length - BRIEF_FIELDS} more`] : [];
  return [...telling.slice(0, BRIEF_FIELDS).map(clipped).map(spelled), ...more].join("  ");
}

function spelled({ name, value }: ShownField): string {
  const label = /^[\w.$[\]…-]+$/.test(name) ? name : JSON.stringify(name);
  return value === undefined ? label : `${label}=${JSON.stringify(value)}`;
}
