import type { Draft, Edition, FieldProblem, Policy, Proposal, WrittenLayer } from "@laneproof/core";
import {
  changedFields,
  differs,
  INSPECTION,
  LAYER,
  PERSON,
  rulesIn,
  type Texts,
  textsOf,
  valuesOf,
  YES,
} from "./texts.ts";

/**
 * The form's parts: `baseline`, `inspection`, `grant:NAME` and `person:NAME`. A part keeps its id when it is renamed.
 * One that is taken out stays, with `removed`, so that this can be undone.
 */
export type Form = ReadonlyMap<string, Texts>;

/** A problem, at its place in the form. A rule's field is `rules.POSITION.FIELD`. */
export interface Problem {
  readonly part: string;
  readonly field: string;
  readonly message: string;
  /** What the field held. The problem is shown until that changes. */
  readonly text: string;
}

type Content = Pick<Edition, "policy" | "people">;

export function formOf({ policy, people }: Content): Form {
  return new Map([
    ["baseline", textsOf(LAYER, withWeb({ ...policy.baseline, expiresAt: policy.expiresAt }))],
    ["inspection", textsOf(INSPECTION, policy.inspection ?? {})],
    ...(policy.grants ?? []).map(
      (grant) => [`grant:${grant.actor}`, textsOf(LAYER, withWeb(grant))] as const,
    ),
    // An empty digest keeps the credential, so a rotation changes nothing here.
    ...people.map(({ name, roles }) => [`person:${name}`, textsOf(PERSON, { name, roles })] as const),
  ]);
}

/** The form as it was when a draft was saved. `base` is the version that it was written for. */
export function formOfDraft(
  base: Content,
  { policy = base.policy, appoint = [], dismiss = [] }: Draft,
): Form {
  const form = new Map(formOf({ policy, people: base.people }));
  for (const [id, texts] of formOf(base))
    if (!form.has(id) || dismiss.some((name) => id === `person:${name}`))
      form.set(id, { ...texts, removed: YES });
  for (const { name, roles, digest } of appoint) {
    const reset = dismiss.includes(name);
    const kept = !reset && base.people.some((one) => one.name === name && one.digest === digest);
    form.set(`person:${name}`, {
      ...textsOf(PERSON, { name, roles, digest: kept ? undefined : digest }),
      ...(reset && { reset: YES }),
    });
  }
  return form;
}

export function proposalOf(current: Content, form: Form): Proposal {
  const { policy } = current;
  const shown = formOf(current);
  const { expiresAt, ...baseline } = layerOf(form.get("baseline") ?? {}, {
    ...policy.baseline,
    expiresAt: policy.expiresAt,
  });
  const inspection = valuesOf(INSPECTION, form.get("inspection") ?? {}, policy.inspection ?? {});
  const inspects = Object.values(inspection).some((value) => value !== undefined);
  const had = new Map(policy.grants?.map((grant) => [`grant:${grant.actor}`, grant]));
  const grants = partsOf(form, "grant").map(([id, texts]) =>
    layerOf(texts, had.get(id) ?? { actor: "", allow: [] }),
  );
  const appoint = appointees(shown, form).map(([, texts]) =>
    valuesOf(PERSON, texts, { name: "", roles: [] }),
  );
  const dismiss = current.people
    .map(({ name }) => name)
    .filter((name) => form.get(`person:${name}`)?.removed || form.get(`person:${name}`)?.reset);
  return {
    policy: {
      ...policy,
      expiresAt,
      baseline,
      grants: grants as Policy["grants"],
      inspection: inspects
        ? inspection
        : policy.inspection && Object.keys(policy.inspection).length === 0
          ? {}
          : undefined,
    },
    ...(appoint.length > 0 && { appoint: appoint as Proposal["appoint"] }),
    ...(dismiss.length > 0 && { dismiss }),
  };
}

/** Finds the field of each problem that the host has with `proposalOf(current, form)`. */
export function placed(problems: readonly FieldProblem[], current: Content, form: Form): Problem[] {
  const proposal = proposalOf(current, form);
  const ids = { grants: partsOf(form, "grant"), appoint: appointees(formOf(current), form) };
  return problems.map(({ path, message }) => {
    const [head, ...rest] = path[0] === "policy" ? path.slice(1) : path;
    const [part = "", steps] =
      head === "grants" || head === "appoint"
        ? [ids[head][Number(rest[0])]?.[0], rest.slice(1)]
        : head === "expiresAt"
          ? ["baseline", [head]]
          : [String(head ?? ""), rest];
    const texts = form.get(part) ?? {};
    const field = fieldAt(texts, steps);
    const value = path.reduce<unknown>(
      (inner, step) => (inner as Record<string, unknown> | undefined)?.[step],
      proposal,
    );
    // Says which entry of a list it is, or which part of a field's JSON.
    const within = field.startsWith("rules.") ? steps[3] : typeof steps[1] === "number" ? value : undefined;
    const named = typeof within === "string" && !/^(allow|resources|deny|presets)$/.test(field);
    return {
      part,
      field,
      message: named ? `“${within.slice(0, 80)}”: ${message}` : message,
      text: textAt(texts, field),
    };
  });
}

export function textAt(texts: Texts, field: string): string {
  const [name = "", position, inner = ""] = field.split(".");
  return (position === undefined ? texts[name] : rulesIn(texts.rules)[Number(position)]?.[inner]) ?? "";
}

/** The grants or people that are not removed. */
export function partsOf(form: Form, kind: "grant" | "person"): [string, Texts][] {
  return [...form].filter(([id, { removed }]) => id.startsWith(`${kind}:`) && !removed);
}

function fieldAt(texts: Texts, [field = "", position, inner = "effect"]: FieldProblem["path"]): string {
  if (field !== "rules" || position === undefined) return String(field).replace(/^allowPublic.*/, "web");
  const kept = rulesIn(texts.rules).flatMap(({ removed }, at) => (removed ? [] : at));
  return `rules.${kept[Number(position)]}.${inner}`;
}

/** The people who change. A new one's namesake goes with them, or the host would take that for a change of roles. */
function appointees(shown: Form, form: Form): [string, Texts][] {
  const people = partsOf(form, "person");
  const changed = people.filter(
    ([id, texts]) => !shown.has(id) || changedFields(texts, shown.get(id) ?? {}).length > 0,
  );
  return people.filter(([, { name }]) => changed.some(([, other]) => other.name?.trim() === name?.trim()));
}

function withWeb(layer: WrittenLayer): WrittenLayer & { web?: string } {
  return { ...layer, web: layer.allowPublicWithLogin ? "login" : layer.allowPublic ? "public" : undefined };
}

function layerOf(texts: Texts, old: WrittenLayer & { actor?: string }): WrittenLayer {
  const { web, ...layer } = valuesOf(LAYER, texts, { ...withWeb(old) }) as unknown as ReturnType<
    typeof withWeb
  >;
  if (!differs(texts, { web: withWeb(old).web }, "web")) return layer;
  return {
    ...layer,
    allowPublic: web !== undefined || undefined,
    allowPublicWithLogin: web === "login" || undefined,
  };
}
