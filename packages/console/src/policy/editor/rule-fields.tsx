import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { describedBy, Field, Remarks } from "../../components/field.tsx";
import { focusSoon } from "./focus.ts";
import { Box, fieldOf, idOf, type Part } from "./part.tsx";
import { rulesIn, rulesText, type Texts, YES } from "./texts.ts";

const EFFECTS = ["deny", "approve", "allow", "change", "chatter", "read", "graphql"];
const EXAMPLES = {
  query: '{ "action": "delete" }',
  body: '{ "action": "delete" }',
  headers: '{ "x-requested-with": true }',
  message: '{ "type": "ping" }',
  only: '["q", "page"]',
  lookUp: '{ "url": "/orders" }',
};
const FLAGS = {
  off: "Switched off",
  repeatable: "Sending it twice does no harm",
  idempotencyKey: "The site honours Idempotency-Key",
};

export function Rules({ part }: { part: Part }): VNode {
  const rules = rulesIn(part.texts.rules);
  const id = idOf(part.id, "rules");
  const put = (next: Texts[]): void => part.set({ rules: rulesText(next) });
  const add = (): void => {
    put([...rules, { effect: "deny" }]);
    focusSoon(`${id}.${rules.length}.url`);
  };
  const row = (rule: Texts, at: number): VNode => {
    const own: Part = {
      ...part,
      texts: rule,
      problemsAt: (field) => part.problemsAt(`rules.${at}.${field}`),
      set: (change) => put(rules.with(at, { ...rule, ...change })),
    };
    const up = (): void => {
      put(rules.toSpliced(at, 1).toSpliced(at - 1, 0, rule));
      focusSoon(`${id}.${at - 1}.${at === 1 ? "url" : "up"}`);
    };
    return <RuleFields key={at} rule={own} id={`${id}.${at}`} position={at + 1} onUp={up} />;
  };
  return (
    <>
      <div class="choices" id={id} tabIndex={-1}>
        <span class="caption">Rules</span>
        <button
          type="button"
          onClick={add}
          aria-describedby={describedBy(id, part.problemsAt("rules"))["aria-describedby"]}
        >
          Add a rule
        </button>
        <span class="hint">The first match wins. Presets come after them.</span>
        <Remarks id={id} problems={part.problemsAt("rules")} />
      </div>
      {rules.map(row)}
    </>
  );
}

function RuleFields(props: { rule: Part; id: string; position: number; onUp: () => void }): VNode {
  const { rule, id, position, onUp } = props;
  const { method: _method, url: _url, effect, removed, ...more } = rule.texts;
  const [opened, setOpened] = useState(false);
  const open = opened || Object.keys(more).some((field) => rule.problemsAt(field).length > 0);
  const field = (name: string): ReturnType<typeof fieldOf> => ({
    ...fieldOf(rule, name),
    id: `${id}.${name}`,
  });
  const summary = Object.entries(more).map(([name, text]) => (text === YES ? name : `${name}: ${text}`));
  return (
    <div class="rule" role="group" aria-label={`Rule ${position}`} data-removed={Boolean(removed)}>
      <fieldset disabled={Boolean(removed)}>
        <Field {...field("method")} placeholder="any" />
        <Field {...field("url")} placeholder="/checkout/*" />
        <div class="text-field">
          <label for={`${id}.effect`}>Effect</label>
          <select
            id={`${id}.effect`}
            value={effect}
            {...describedBy(`${id}.effect`, rule.problemsAt("effect"))}
            onChange={({ currentTarget }) => rule.set({ effect: currentTarget.value })}
          >
            {EFFECTS.map((one) => (
              <option key={one}>{one}</option>
            ))}
          </select>
        </div>
        <Remarks id={`${id}.effect`} problems={rule.problemsAt("effect")} />
      </fieldset>
      <div class="buttons">
        <button type="button" id={`${id}.up`} class="quiet" disabled={position === 1} onClick={onUp}>
          Up
        </button>
        <button type="button" class="quiet" onClick={() => rule.set({ removed: removed ? "" : YES })}>
          {removed ? "Undo" : "Remove"}
        </button>
      </div>
      <details open={open} onToggle={({ currentTarget }) => setOpened(currentTarget.open)}>
        <summary>{open || summary.length === 0 ? "Conditions and more" : summary.join(" · ")}</summary>
        {open && (
          <fieldset class="pair" disabled={Boolean(removed)}>
            <Field {...field("name")} placeholder="Delete a post" />
            <Field {...field("note")} multiline />
            {Object.entries(EXAMPLES).map(([name, example]) => (
              <Field key={name} {...field(name)} multiline placeholder={`like ${example}`} />
            ))}
            <div class="choices">
              {Object.entries(FLAGS).map(([name, label]) => (
                <Box
                  key={name}
                  label={label}
                  checked={more[name] === YES}
                  onChange={(on) => rule.set({ [name]: on ? YES : "" })}
                />
              ))}
            </div>
          </fieldset>
        )}
      </details>
    </div>
  );
}
