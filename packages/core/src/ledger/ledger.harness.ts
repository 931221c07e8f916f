import { expect } from "vitest";
import { parseShape } from "../formats/shape.ts";
import { parseOriginPattern } from "../request/origin.ts";
import { parseRequest } from "../request/parse.ts";
import { parseClaims } from "./claims.ts";
import { StoredEffectSchema } from "./effect.ts";
import { Ledger } from "./ledger.ts";

export const SITE = "https://shop.example";
export const lease = { kind: "held", epoch: 1, holder: "agent", tokenDigest: "t", expiresAt: 1000 };
export const claimsOf = (...urls) => parseClaims(urls, [parseOriginPattern(SITE)]);
export const answer = (status, heard = true) => ({ kind: "answered", status, heard });
const actionOf = (method, path) =>
  parseRequest({ method, url: new URL(SITE + path), purpose: "resource" }).action.text;
export const LOST = { kind: "lost", reason: "Cut." };

/** A ledger with lane `a` open. Each call gives the refusal's code, or the effect's new state. `last` gives its whole step. */
export function bench(first = {}) {
  let ledger = new Ledger();
  const rows = new Map();
  let last;
  const step = (command, now = 0) => {
    last = ledger.step({ lease, ...command }, now);
    const { events, refusal, waitFor } = last;
    for (const { effect } of events) {
      rows.set(effect.id, parseShape(StoredEffectSchema, JSON.parse(JSON.stringify(effect)), "A row"));
    }
    return refusal?.code ?? (waitFor && `wait for ${waitFor}`) ?? events.at(-1)?.effect.state ?? "ok";
  };
  const open = (id, { paths = [], ...rest } = {}) =>
    step({
      kind: "open",
      lane: { id, owner: id, claims: claimsOf(...paths.map((path) => SITE + path)), ...rest },
    });
  const admit = (
    id,
    { path = "/r/1", method = "POST", digest = "same", operations, description, ...rest } = {},
  ) =>
    step({
      kind: "admit",
      id,
      lane: "a",
      epoch: 1,
      url: new URL(SITE + path),
      description: { method, action: actionOf(method, path), digest, operations, ...description },
      mayWait: false,
      ...rest,
    });
  const end = (id, ending) => {
    const state = step({ kind: "end", id, ending });
    step({ kind: "hearing", id, next: undefined });
    return state;
  };
  const send = (id, ending, rest) => {
    expect([admit(id, rest), step({ kind: "leave", id })]).toEqual(["in-flight", "ok"]);
    return ending && end(id, ending);
  };
  const reconcile = (id) =>
    step({ kind: "reconcile", id, by: "pat", outcome: "applied", stored: rows.get(id) });
  const restart = () => {
    ledger = new Ledger();
    step({ kind: "recover", effects: [...rows.values()] });
  };
  open("a", first);
  return { step, open, admit, end, send, reconcile, restart, rows, ledger: () => ledger, last: () => last };
}

/** A stored effect of lane `a`. */
export const row = (fields = {}) => ({
  version: 1,
  id: "1",
  lane: "a",
  owner: "a",
  epoch: 1,
  method: "POST",
  url: `${SITE}/r/1`,
  action: actionOf("POST", "/r/1"),
  digest: "same",
  state: "in-flight",
  createdAt: 0,
  changedAt: 0,
  ...fields,
});
