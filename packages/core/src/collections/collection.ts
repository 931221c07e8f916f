import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { NameSchema } from "../schemas/declaration.ts";
import { MOST_URL_CHARACTERS, type ScreenReason, screenText, screenUrl } from "./screen.ts";

export const MOST_COLLECTIONS = 16;
export const MOST_TABS = 32;

const closed = { additionalProperties: false };

export const GroupColorSchema = Type.Enum([
  "grey",
  "blue",
  "red",
  "yellow",
  "green",
  "pink",
  "purple",
  "cyan",
  "orange",
]);

/** Tabs with the same title and colour are one group. */
export const GroupSchema = Type.Object({ title: NameSchema, color: GroupColorSchema }, closed);
export type Group = Static<typeof GroupSchema>;

const SavedTabSchema = Type.Object(
  {
    url: Type.String({ maxLength: MOST_URL_CHARACTERS }),
    title: Type.String({ maxLength: 4096 }),
    group: Type.Optional(GroupSchema),
  },
  closed,
);

const content = {
  name: NameSchema,
  tabs: Type.Array(SavedTabSchema, { minItems: 1, maxItems: MOST_TABS }),
  activeIndex: Type.Integer({ minimum: 0, maximum: MOST_TABS - 1 }),
};

/** All that is kept of a browser. The schemas are closed, so nothing else can be saved or read back. */
export const ContentSchema = Type.Object(content, closed);
export type Content = Static<typeof ContentSchema>;

const OwnerSchema = Type.Object(
  { device: Type.String(), actor: Type.String(), generation: Type.Integer() },
  closed,
);
export type Owner = Static<typeof OwnerSchema>;

const CollectionSchema = Type.Object(
  { id: Type.String(), owner: OwnerSchema, revision: Type.Integer({ minimum: 1 }), ...content },
  closed,
);
export type Collection = Static<typeof CollectionSchema>;

/** Every collection on one device. `revision` rises with each change, and a collection has that of its last save. */
export const CollectionSetSchema = Type.Object(
  {
    format: Type.Literal("laneproof/collections/v1"),
    revision: Type.Integer({ minimum: 0 }),
    collections: Type.Array(CollectionSchema, { maxItems: MOST_COLLECTIONS }),
  },
  closed,
);
export type CollectionSet = Static<typeof CollectionSetSchema>;

export function sameOwner(a: Owner, b: Owner): boolean {
  return a.device === b.device && a.actor === b.actor && a.generation === b.generation;
}

/** One text of a collection, and where it stands. */
export interface Field {
  readonly kind: "name" | "url" | "title" | "group";
  /** From 1. The name has none. */
  readonly tab?: number;
  readonly text: string;
}

export function fieldsOf({ name, tabs }: Content): Field[] {
  return [
    { kind: "name", text: name },
    ...tabs.flatMap(({ url, title, group }, at): Field[] => [
      { kind: "url", tab: at + 1, text: url },
      { kind: "title", tab: at + 1, text: title },
      ...(group ? [{ kind: "group" as const, tab: at + 1, text: group.title }] : []),
    ]),
  ];
}

export function describeField({ kind, tab }: Field): string {
  return tab === undefined ? "The collection's name" : `The ${kind === "url" ? "URL" : kind} of tab ${tab}`;
}

const ADVICE: Readonly<Record<ScreenReason, string>> = {
  "not-a-web-url": "is not an http or https address",
  "too-long": "is too long",
  userinfo: "holds a user name or password",
  "authentication-path": "has a path that belongs to signing in",
  "authentication-parameter": "has an authentication parameter",
  "credential-shaped": "looks like a credential",
};

/** Why the first text that may not be kept is refused. The error names its place and kind, and never its value. */
export function screenContent(saved: Content): LaneproofError | undefined {
  for (const field of fieldsOf(saved)) {
    const reason = field.kind === "url" ? screenUrl(field.text) : screenText(field.text);
    if (reason === undefined) continue;
    const fix =
      field.kind === "name" || field.kind === "group"
        ? "Choose another name."
        : "Leave that tab out, or take it to an ordinary page first.";
    return new LaneproofError(
      "INVALID",
      `${describeField(field)} ${ADVICE[reason]} (${reason}), so it cannot be kept. ${fix}`,
    );
  }
  return undefined;
}

export function requireScreened(saved: Content): void {
  const refusal = screenContent(saved);
  if (refusal) throw refusal;
}
