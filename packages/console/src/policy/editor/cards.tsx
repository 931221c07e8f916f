import type { Role } from "@laneproof/core";
import type { ComponentChildren, VNode } from "preact";
import { Field } from "../../components/field.tsx";
import { LayerFields } from "./layer-fields.tsx";
import { Box, Boxes, Clashes, EditedTag, fieldOf, type Part, RemoveButton, titleOf } from "./part.tsx";
import { YES } from "./texts.ts";

const ROLES: Readonly<Record<Role, string>> = {
  admin: "Administrator",
  approver: "Approver",
  auditor: "Auditor",
};

function Card({ part, aside, children }: { part: Part; aside: VNode; children: ComponentChildren }): VNode {
  const title = titleOf(part.id, part.texts);
  return (
    <section class="card" aria-label={title} tabIndex={-1}>
      <header>
        <h2>{title}</h2>
        <EditedTag part={part} />
        {aside}
      </header>
      <Clashes part={part} />
      {children}
    </section>
  );
}

export function BaselineCard({ part }: { part: Part }): VNode {
  return (
    <Card part={part} aside={<span class="hint">What anybody may do. No grant goes beyond it.</span>}>
      <LayerFields part={part} />
    </Card>
  );
}

export function GrantCard({ part }: { part: Part }): VNode {
  const [was, is] = [part.theirs?.actor, part.texts.actor?.trim()];
  const ends = `Once this is published, the credentials and open lanes of ${was} end`;
  const renamed = `A pairing belongs to the name. ${ends}, and the agent must pair again as ${is}, without its saved sessions.`;
  return (
    <Card part={part} aside={<RemoveButton part={part} label="Remove this grant" />}>
      {part.texts.removed ? (
        was !== undefined && <p class="hint">{ends}.</p>
      ) : (
        <>
          <Field {...fieldOf(part, "actor")} hint={was !== undefined && is && is !== was && renamed} />
          <LayerFields part={part} />
        </>
      )}
    </Card>
  );
}

export function InspectionCard({ part }: { part: Part }): VNode {
  return (
    <Card part={part} aside={<span class="hint">What may not be kept in a saved session.</span>}>
      <Field
        {...fieldOf(part, "patterns")}
        multiline
        placeholder="none; one regular expression on each line"
      />
      <div class="pair">
        <Field {...fieldOf(part, "endpoint")} placeholder="none; or like https://dlp.example/check" />
        <Field {...fieldOf(part, "timeoutMs")} placeholder="the default" />
      </div>
    </Card>
  );
}

export function PersonRow({ part }: { part: Part }): VNode {
  const { texts, theirs } = part;
  const name = titleOf(part.id, texts);
  const next = "Once this is published, hand out their code on the page Access.";
  return (
    <li class="person" aria-label={name} tabIndex={-1}>
      <header>
        <strong>{name}</strong>
        <EditedTag part={part} />
        <RemoveButton part={part} label="Remove this person" />
      </header>
      <Clashes part={part} />
      {texts.removed ? (
        theirs && (
          <p class="hint">Once this is published, their credential and their open consoles stop working.</p>
        )
      ) : (
        <>
          <div class="choices">
            <Boxes part={part} field="roles" labels={ROLES} />
            {theirs && (
              <Box
                label="Reset their credential"
                checked={texts.reset === YES}
                onChange={(on) => part.set({ reset: on ? YES : "" })}
              />
            )}
          </div>
          {(!theirs || texts.reset || texts.digest) && (
            <div class="pair">
              {!theirs && <Field {...fieldOf(part, "name")} />}
              <Field
                {...fieldOf(part, "digest")}
                placeholder="optional, from “laneproof admin credential”"
                hint={!texts.digest?.trim() && next}
              />
            </div>
          )}
        </>
      )}
    </li>
  );
}
