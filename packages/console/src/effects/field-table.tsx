import type { ShownField } from "@laneproof/core";
import { counted } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { PageText } from "../components/page-text.tsx";
import { arrangeFields, countOf, roomFor } from "./arrange.ts";
import { Fold } from "./fold.tsx";

/** A request's telling fields, and the rest folded away and counted. */
export function Fields({ fields }: { fields: readonly ShownField[] }): VNode {
  const { first, more, oneTime, empty } = arrangeFields(fields);
  const kinds = Object.entries({ more, "one-time": oneTime, empty }).filter(([, some]) => some.length > 0);
  const rest = [...more, ...oneTime, ...empty];
  const counts = new Intl.ListFormat("en-GB").format(kinds.map(([kind, some]) => `${countOf(some)} ${kind}`));
  return (
    <>
      <FieldTable label="Fields" fields={first} room={roomFor(first)} />
      {rest.length > 0 && (
        <Fold summary={`${counts} ${countOf(rest) === 1 ? "field" : "fields"}`}>
          <FieldTable label="Other fields" fields={rest} />
        </Fold>
      )}
    </>
  );
}

interface FieldTableProps {
  readonly label: string;
  readonly fields: readonly ShownField[];
  /** How many characters of a name or a value are shown at first. */
  readonly room?: number;
  /** Whether values keep their line breaks. */
  readonly lines?: boolean;
}

export function FieldTable({ label, fields, room = Infinity, lines }: FieldTableProps): VNode | null {
  if (fields.length === 0) return null;
  return (
    <table class="fields" aria-label={label} data-lines={lines}>
      <tbody>
        {fields.map((field, at) => (
          <Row key={at} field={field} room={room} lines={lines} />
        ))}
      </tbody>
    </table>
  );
}

function Row({ field, room, lines }: { field: ShownField; room: number; lines: boolean | undefined }): VNode {
  const [whole, setWhole] = useState(false);
  const { name, value, file, omitted, cut = 0, inQuery, input, unlikeToken } = field;
  const text = file?.name ?? (cut > 0 ? value?.replace(/…$/, "") : value) ?? "";
  const most = whole ? Infinity : room;
  const canGrow = Math.max(name.length, text.length) > room;
  const unseen = cut + Math.max(0, text.length - most) + Math.max(0, name.length - most);
  const masked = value === "[masked]";
  const count = unseen > 0 && counted(unseen, masked ? "character" : "more character");
  const notes = [
    !file && !value && (value === undefined ? "not shown" : "empty"),
    file && `file, ${counted(file.bytes, "byte")}`,
    omitted && "not listed here",
    !canGrow && count,
    inQuery && "in the address",
    input === "changed" && "edited",
  ].filter((note) => typeof note === "string");
  return (
    <tr data-input={input}>
      <th scope="row">
        <PageText text={name.slice(0, most)} />
        {name.length > most && "…"}
      </th>
      <td>
        <PageText text={text.slice(0, most)} lines={lines} />
        {(text.length > most || (cut > 0 && !masked)) && "…"}{" "}
        {canGrow && (
          <button aria-expanded={whole} onClick={() => setWhole(!whole)}>
            {count || "less"}
          </button>
        )}{" "}
        {notes.length > 0 && <small>({notes.join(", ")})</small>}{" "}
        {unlikeToken && <small class="warning">Named like a token, but unlike one.</small>}
      </td>
    </tr>
  );
}
