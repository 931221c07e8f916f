import type { VNode } from "preact";
import { type ControlKind, type ControlRun, counted } from "@laneproof/verify";
import { Term } from "./glossary.tsx";
import { Badge } from "./parts.tsx";

const KINDS: Readonly<Record<ControlKind, VNode | string>> = {
  "guard-removed": (
    <>
      The shipped host, with each <Term word="guard" /> that follows patched out.
    </>
  ),
  "bare-browser": "Chromium, with no laneproof.",
  "not-asked": "The shipped host, with a lane or policy that does not ask for the protection.",
};

/** What a control went without, and how. */
export function ControlFacts({ control: { kind, removes, patch } }: { control: ControlRun }): VNode {
  return (
    <>
      <Badge is={kind ? "fired" : "silent"}>{kind ?? "kind not recorded"}</Badge>{" "}
      {kind ? KINDS[kind] : "It may have been a stand-in."} What it lacks: {removes}
      {patch && (
        <details class="patch">
          <summary>
            Patch {patch.id}, {counted(patch.edits.length, "edit")}, <code>{patch.digest}</code>
          </summary>
          {patch.edits.map((edit) => (
            <pre>
              <b>{edit.file}</b>
              <del>{marked("-", edit.replace)}</del>
              <ins>{marked("+", edit.with || "(nothing)")}</ins>
            </pre>
          ))}
        </details>
      )}
    </>
  );
}

function marked(sign: string, code: string): string {
  return code.replaceAll(/^/gm, `${sign} `);
}
