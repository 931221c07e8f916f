import type { Feature, Scope } from "@laneproof/core";
import { itemsOfList } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { Field } from "../../components/field.tsx";
import { OriginsField } from "../../components/origins-field.tsx";
import { Time } from "../../components/time.tsx";
import { readExpiry } from "./expiry.ts";
import { Box, Boxes, fieldOf, idOf, type Part } from "./part.tsx";
import { Rules } from "./rule-fields.tsx";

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

/** The baseline's or one grant's controls. */
export function LayerFields({ part }: { part: Part }): VNode {
  const { effects, web } = part.texts;
  return (
    <>
      <div class="pair">
        <OriginsField {...fieldOf(part, "allow")} multiline placeholder="none" />
        <OriginsField {...fieldOf(part, "resources")} multiline placeholder="none" />
        <OriginsField {...fieldOf(part, "deny")} list="deny" multiline placeholder="none" />
        <Names part={part} field="slots" />
        <Names part={part} field="secrets" />
        <Field {...fieldOf(part, "devices")} multiline placeholder="any device" />
        <Field {...fieldOf(part, "presets")} multiline placeholder="none; a name like wordpress, or JSON" />
        <Expiry part={part} />
      </div>
      <div class="choices">
        <label class="caption" for={idOf(part.id, "effects")}>
          Effects
        </label>
        <select
          id={idOf(part.id, "effects")}
          value={effects || "none"}
          onChange={({ currentTarget: { value } }) => part.set({ effects: value === "none" ? "" : value })}
        >
          <option value="none">None: only read</option>
          <option value="approve">After approval</option>
          <option value="allow">Allowed</option>
        </select>
      </div>
      <div class="choices" role="group" aria-label="Web">
        <span class="caption">Web</span>
        <Box
          label="Read any public origin"
          checked={Boolean(web)}
          onChange={(on) => part.set({ web: on ? "public" : "" })}
        />
        <Box
          label="Even with a login or uploads"
          checked={web === "login"}
          onChange={(on) => part.set({ web: on ? "login" : "public" })}
        />
      </div>
      <Boxes part={part} field="features" labels={FEATURES} />
      <Boxes part={part} field="scopes" labels={SCOPES} />
      <Rules part={part} />
    </>
  );
}

function Names({ part, field }: { part: Part; field: "slots" | "secrets" }): VNode {
  const props = fieldOf(part, field);
  const names = [...new Set(itemsOfList(props.value.toLowerCase()))];
  const onOneLine = names.length > props.value.trim().split("\n").length;
  return (
    <Field
      {...props}
      multiline
      placeholder="none"
      hint={onOneLine && `Means ${names.length} ${field}: ${names.join(" · ")}`}
    />
  );
}

function Expiry({ part }: { part: Part }): VNode {
  const props = fieldOf(part, "expiresAt");
  const time = readExpiry(props.value);
  const example = "like 2030-01-31 17:00. Add UTC, +02:00 or Europe/Paris for another time zone than yours.";
  if (time === undefined && props.problems?.length)
    return (
      <Field {...props} placeholder="never" problems={[`That is not a date and time. Write it ${example}`]} />
    );
  const what = part.id === "baseline" ? "The whole policy ends" : "It ends";
  const meaning = time && (
    <>
      {what} on <Time at={time} />
      {Date.parse(time) <= Date.now() && ", which has passed"}
    </>
  );
  return (
    <Field
      {...props}
      placeholder="never; or like 2030-01-31 17:00"
      hint={meaning ?? (props.value !== "" && `Write it ${example}`)}
    />
  );
}
