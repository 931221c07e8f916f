import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { describedBy, type FieldProps, Remarks } from "../../components/field.tsx";
import { Decide } from "../../decide/decide.tsx";
import { carry, type Choice, type Edit, resolve } from "./carry.ts";
import type { Problem } from "./form.ts";
import { rulesIn, type Texts, YES } from "./texts.ts";

export const LABELS: Readonly<Record<string, string>> = {
  actor: "Actor's name",
  allow: "Origins to visit and act on",
  resources: "Origins only to load from",
  deny: "Origins that are always denied",
  slots: "Slots (* for all)",
  secrets: "Secrets (* for all)",
  devices: "Only on these devices",
  presets: "Presets",
  expiresAt: "Expires",
  effects: "Effects",
  web: "Web",
  features: "Features",
  scopes: "Scopes",
  rules: "Rules",
  method: "Method",
  url: "URL pattern",
  effect: "Effect",
  name: "Name",
  note: "Why it is right",
  query: "Query conditions",
  body: "Body conditions",
  headers: "Header conditions",
  message: "WebSocket message conditions",
  only: "Only these fields",
  lookUp: "Look-up",
  patterns: "Patterns to refuse",
  endpoint: "Inspector's URL",
  timeoutMs: "Time limit in milliseconds",
  roles: "Roles",
  digest: "Credential's digest",
};

/** One part of the form, as its fields see it. */
export interface Part {
  readonly id: string;
  readonly texts: Texts;
  /** The part in the version in force. */
  readonly theirs: Texts | undefined;
  readonly edited: boolean;
  readonly clashes: readonly string[];
  readonly problemsAt: (field: string) => string[];
  readonly set: (change: Texts) => void;
  readonly choose: (field: string, choice: Choice) => void;
}

export interface PartSource {
  readonly id: string;
  readonly theirs: Texts | undefined;
  readonly edit: Edit | undefined;
  readonly problems: readonly Problem[];
  /** Replaces the part's edit by a function of the latest one, which may be another tab's. */
  readonly onEdit: (id: string, change: (edit: Edit | undefined) => Edit | undefined) => void;
}

/** Draws a part again only when it changes, so that a key costs the same in a policy of any size. */
export function PartView({
  View,
  ...source
}: PartSource & { View: (props: { part: Part }) => VNode }): VNode {
  const { id, theirs, edit, problems, onEdit } = source;
  return useMemo(() => <View part={partOf(source)} />, [id, theirs, edit, JSON.stringify(problems), onEdit]);
}

function partOf({ id, theirs, edit, problems, onEdit }: PartSource): Part {
  const carried = edit && carry(edit, theirs);
  const change = (how: (latest: Edit) => Edit | undefined): void =>
    onEdit(id, (latest) => {
      const next = how((latest && carry(latest, theirs)) ?? { was: theirs, is: theirs ?? {} });
      return next && carry(next, theirs);
    });
  return {
    id,
    theirs,
    texts: carried?.is ?? theirs ?? {},
    edited: carried !== undefined,
    clashes: carried?.clashes ?? [],
    problemsAt: (field) => problems.filter((one) => one.field === field).map(({ message }) => message),
    set: (texts) => change(({ was, is }) => ({ was, is: { ...is, ...texts } })),
    choose: (field, choice) => change((latest) => resolve(latest, theirs, field, choice)),
  };
}

export function idOf(part: string, field: string): string {
  return `policy-${encodeURIComponent(part.replaceAll(/\p{Cs}/gu, "?"))}-${field}`;
}

export function titleOf(id: string, texts: Texts = {}): string {
  const [kind = "", first] = id.split(":");
  if (kind === "grant") return `Grant of ${texts.actor?.trim() || first}`;
  return kind === "person"
    ? texts.name?.trim() || `${first}`
    : kind.replace(/^./, (letter) => letter.toUpperCase());
}

export function fieldOf(part: Part, field: string): FieldProps & { id: string } {
  return {
    id: idOf(part.id, field),
    label: LABELS[field] ?? field,
    value: part.texts[field] ?? "",
    onInput: (text) => part.set({ [field]: text }),
    problems: part.problemsAt(field),
  };
}

export function Box(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }): VNode {
  return (
    <label class="box">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={({ currentTarget }) => props.onChange(currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

/** A field that is a set of names, as a box for each. */
export function Boxes(props: { part: Part; field: string; labels: Readonly<Record<string, string>> }): VNode {
  const { id, label, value, onInput, problems = [] } = fieldOf(props.part, props.field);
  const on = value.split("\n").filter((name) => name !== "");
  const toggle = (name: string): void => {
    const next = on.includes(name) ? on.filter((one) => one !== name) : [...on, name];
    // In the policy's own order, so that checking a box again is no edit.
    const had = props.part.theirs?.[props.field]?.split("\n") ?? [];
    onInput([...new Set([...had, ...next])].filter((one) => next.includes(one)).join("\n"));
  };
  return (
    <div id={id} class="choices" role="group" aria-label={label} tabIndex={-1} {...describedBy(id, problems)}>
      <span class="caption">{label}</span>
      {Object.entries(props.labels).map(([name, text]) => (
        <Box key={name} label={text} checked={on.includes(name)} onChange={() => toggle(name)} />
      ))}
      <Remarks id={id} problems={problems} />
    </div>
  );
}

export function EditedTag({ part: { texts, theirs, edited } }: { part: Part }): VNode | null {
  if (texts.removed) return <span class="tag denied">removed</span>;
  return edited ? <span class="tag applied">{theirs ? "edited" : "new"}</span> : null;
}

/** Nothing is lost by a press, and the same button undoes it. */
export function RemoveButton({ part, label }: { part: Part; label: string }): VNode {
  const { removed } = part.texts;
  return (
    <button type="button" class="quiet" onClick={() => part.set({ removed: removed ? "" : YES })}>
      {removed ? "Undo" : label}
    </button>
  );
}

const IN_WORDS: Readonly<Record<string, (text: string) => string>> = {
  effects: (text) => text || "none",
  web: (text) => ({ public: "any public origin", login: "any public origin, even with a login" })[text] ?? "",
  rules: (text) =>
    rulesIn(text)
      .filter(({ removed }) => !removed)
      .map(({ method = "*", url, effect, ...rest }) =>
        [method, url, effect, ...Object.entries(rest).map(([field, value]) => `${field}: ${value}`)].join(
          " ",
        ),
      )
      .join("\n"),
};

/** What the person and somebody else both changed, each with its choice. */
export function Clashes({ part }: { part: Part }): VNode {
  const { id, texts, theirs, clashes } = part;
  const side = (whose: string, field: string, text = ""): VNode => (
    <div>
      <span class="hint">{whose}</span>
      <pre>{(IN_WORDS[field]?.(text) ?? text) || "(nothing)"}</pre>
    </div>
  );
  const clash = (field: string): VNode => {
    const choice = (which: Choice, label: string): VNode => (
      <Decide subject={`${which} ${theirs?.[field]}`} onDecide={() => part.choose(field, which)}>
        {label}
      </Decide>
    );
    const removal = theirs
      ? "You removed this, and somebody else has changed it since."
      : "You changed this, and somebody else has removed it since.";
    return (
      <div
        key={field}
        id={idOf(id, `clash-${field}`)}
        class="notice warning clash"
        role="group"
        aria-label={`Clash: ${LABELS[field] ?? "removal"}`}
        tabIndex={-1}
      >
        <strong>
          {field === "removed" ? removal : `${LABELS[field]}: somebody else has changed this too.`}
        </strong>
        {field !== "removed" && (
          <div class="pair">
            {side("Theirs, which is in force", field, theirs?.[field])}
            {side("Yours", field, texts[field])}
          </div>
        )}
        <div class="choices">
          {choice("theirs", "Use theirs")}
          {choice("mine", "Keep mine")}
          {field === "rules" && choice("both", "Add mine after theirs")}
        </div>
      </div>
    );
  };
  return <>{clashes.map(clash)}</>;
}
