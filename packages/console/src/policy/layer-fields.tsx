import type { Feature, Scope, WrittenLayer } from "@laneproof/core";
import type { VNode } from "preact";

type Rule = NonNullable<WrittenLayer["rules"]>[number];

const FEATURES: Readonly<Record<Feature, string>> = {
  cdp: "Raw CDP",
  downloads: "Downloads",
  uploads: "Uploads",
  exportCookies: "Cookie export",
};
const SCOPES: Readonly<Record<Scope, string>> = {
  sessions: "sessions",
  "sessions:save": "sessions:save",
  "sessions:list": "sessions:list",
  "sessions:restore": "sessions:restore",
};

interface LayerProps {
  readonly layer: WrittenLayer;
  readonly onChange: (change: Partial<WrittenLayer>) => void;
}

/** The baseline's or one grant's controls. */
export function LayerFields({ layer, onChange }: LayerProps): VNode {
  const lines = (
    field: "allow" | "resources" | "deny" | "slots" | "secrets" | "devices",
    label: string,
    example: string,
  ): VNode => (
    <label class="field">
      {label}
      <textarea
        rows={2}
        spellcheck={false}
        placeholder={example}
        defaultValue={layer[field]?.join("\n") ?? ""}
        onInput={({ currentTarget }) => {
          const items = currentTarget.value.split(/\s+/).filter((item) => item !== "");
          onChange({ [field]: items.length === 0 && field !== "allow" ? undefined : items });
        }}
      />
    </label>
  );
  return (
    <>
      <div class="lists">
        {lines("allow", "Origins to visit and act on", "none")}
        {lines("resources", "Origins only to load from", "none")}
        {lines("deny", "Origins that are always denied", "none")}
        {lines("slots", "Slots (* for all)", "none")}
        {lines("secrets", "Secrets (* for all)", "none")}
        {lines("devices", "Only on these devices", layer.devices ? "none" : "any device")}
      </div>
      <label class="row">
        <span class="caption">Effects</span>
        <select
          value={layer.effects ?? "none"}
          onChange={({ currentTarget }) =>
            onChange({ effects: currentTarget.value as WrittenLayer["effects"] })
          }
        >
          <option value="none">None: only read</option>
          <option value="approve">After approval</option>
          <option value="allow">Allowed</option>
        </select>
      </label>
      <Boxes
        caption="Web"
        labels={{
          allowPublic: "Read any public origin",
          allowPublicWithLogin: "Even with a login or uploads",
        }}
        on={(["allowPublic", "allowPublicWithLogin"] as const).filter(
          (name) => layer[name] || layer.allowPublicWithLogin,
        )}
        onChange={(on) => {
          // The second implies the first, so clearing the first clears both.
          const withLogin = on.includes("allowPublicWithLogin") && !layer.allowPublicWithLogin;
          onChange({
            allowPublic: withLogin || on.includes("allowPublic") || undefined,
            allowPublicWithLogin: withLogin || undefined,
          });
        }}
      />
      <Boxes
        caption="Features"
        labels={FEATURES}
        on={layer.features}
        onChange={(features) => onChange({ features })}
      />
      <Boxes caption="Scopes" labels={SCOPES} on={layer.scopes} onChange={(scopes) => onChange({ scopes })} />
      <Rules rules={layer.rules ?? []} onChange={(rules) => onChange({ rules })} />
      {layer.presets?.length ? (
        <p class="hint">
          Then the presets:{" "}
          {layer.presets.map((one) => (typeof one === "string" ? one : one.name)).join(", ")}.
        </p>
      ) : null}
    </>
  );
}

function Boxes<Name extends string>(props: {
  caption: string;
  labels: Readonly<Record<Name, string>>;
  on: readonly Name[] | undefined;
  onChange: (on: Name[]) => void;
}): VNode {
  const { caption, labels, on = [], onChange } = props;
  const toggle = (name: Name): void =>
    onChange(on.includes(name) ? on.filter((one) => one !== name) : [...on, name]);
  return (
    <div class="row" role="group" aria-label={caption}>
      <span class="caption">{caption}</span>
      {(Object.keys(labels) as Name[]).map((name) => (
        <label key={name} class="box">
          <input type="checkbox" checked={on.includes(name)} onChange={() => toggle(name)} />
          {labels[name]}
        </label>
      ))}
    </div>
  );
}

function Rules({ rules, onChange }: { rules: readonly Rule[]; onChange: (rules: Rule[]) => void }): VNode {
  const row = (rule: Rule, at: number): VNode => {
    const edit = (change: Partial<Rule>): void => onChange(rules.with(at, { ...rule, ...change }));
    // These are kept as they are, and edited in the policy's file.
    const { method: _method, url: _url, effect: _effect, ...rest } = rule;
    return (
      <div class="rule" key={at}>
        <input
          aria-label="Method"
          placeholder="any"
          value={rule.method ?? ""}
          onInput={({ currentTarget }) => edit({ method: currentTarget.value || undefined })}
        />
        <input
          aria-label="URL pattern"
          placeholder="/checkout/*"
          required
          value={rule.url}
          onInput={({ currentTarget }) => edit({ url: currentTarget.value })}
        />
        <select
          aria-label="Effect"
          value={rule.effect}
          onChange={({ currentTarget }) => edit({ effect: currentTarget.value as Rule["effect"] })}
        >
          {["deny", "approve", "allow", "change", "chatter", "read", "graphql"].map((effect) => (
            <option key={effect}>{effect}</option>
          ))}
        </select>
        <button
          type="button"
          class="quiet"
          disabled={at === 0}
          onClick={() => onChange(rules.toSpliced(at, 1).toSpliced(at - 1, 0, rule))}
        >
          Up
        </button>
        <button type="button" class="quiet" onClick={() => onChange(rules.toSpliced(at, 1))}>
          Remove
        </button>
        {Object.keys(rest).length > 0 && <code class="hint">{JSON.stringify(rest)}</code>}
      </div>
    );
  };
  return (
    <>
      <div class="row">
        <span class="caption">Rules</span>
        <button type="button" onClick={() => onChange([...rules, { url: "", effect: "deny" }])}>
          Add a rule
        </button>
        <span class="hint">The first match wins.</span>
      </div>
      {rules.map(row)}
    </>
  );
}
