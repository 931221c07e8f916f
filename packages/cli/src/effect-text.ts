import type { Effect, ShownField } from "@laneproof/core";
import { say } from "./terminal.ts";

const BRIEF_FIELDS = 8;
const BRIEF_CHARACTERS = 60;

/** Prints an effect, so that a person can approve it or look it up on its site. What a page wrote is quoted. */
export function sayEffect(effect: Effect, length: "brief" | "whole"): void {
  const {
    id,
    state,
    status,
    unheard,
    name,
    method,
    sentAs,
    url,
    action,
    operations = [],
    fields = [],
    decisions = [],
  } = effect;
  const line = (label: string, text: string | undefined): void =>
    text ? say(`  ${label.padEnd(8)} ${text}`) : undefined;
  const outcome = [
    state,
    status,
    unheard && state === "answered" && "unheard",
    effect.repeatable && "blocks nothing",
  ];
  say(`${id}  ${outcome.filter(Boolean).join(", ")}${name === undefined ? "" : `  ${name}`}`);
  line(
    "request",
    [method, url, ...operations, ...(sentAs === undefined ? [] : [`(sent as ${sentAs})`])].join(" "),
  );
  line("action", action);
  line("cause", effect.cause);
  line("time", new Date(effect.createdAt).toISOString());
  line("lane", `${effect.lane}, epoch ${effect.epoch}`);
  if (length === "brief") line("fields", briefly(fields));
  else for (const field of fields) line("field", `${spelled(field)}${field.oneTime ? " (one-time)" : ""}`);
  line("warning", state === "held" ? effect.warning : undefined);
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
