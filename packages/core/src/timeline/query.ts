import { LaneproofError } from "../errors/error.ts";
import { TIMELINE_KINDS, type TimelineKind } from "./entries.ts";

export const PAGE_LENGTH = { usual: 50, most: 1000 } as const;
const MOST_SEARCH = 2000;

/** Which page of a list is wanted, newest first. */
export interface PageQuery {
  /** In small letters. An entry must have each of them. */
  readonly words: readonly string[];
  readonly before: string | undefined;
  readonly limit: number;
}

export interface TimelineQuery extends PageQuery {
  /** All, if there is none. */
  readonly kinds: readonly TimelineKind[];
}

type Given = Readonly<Record<string, unknown>>;

/** The form in which a search compares texts. */
export function searchable(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

export function parsePageQuery({ q = "", before, limit = String(PAGE_LENGTH.usual) }: Given): PageQuery {
  if (typeof q !== "string" || q.length > MOST_SEARCH)
    throw new LaneproofError("INVALID", `A search has at most ${MOST_SEARCH} characters. Give a few words.`);
  if (before !== undefined && (typeof before !== "string" || !/^\d[\w.:-]{10,80}$/.test(before)))
    throw new LaneproofError(
      "INVALID",
      '"before" must be the "next" of an earlier answer. Leave it out for the newest.',
    );
  if (typeof limit !== "string" || !/^[1-9]\d*$/.test(limit) || Number(limit) > PAGE_LENGTH.most)
    throw new LaneproofError("INVALID", `"limit" must be a whole number from 1 to ${PAGE_LENGTH.most}.`);
  const words = [...new Set(searchable(q).split(/[\s\p{Cc}]+/u))].filter(Boolean);
  if (words.length > 50) throw new LaneproofError("INVALID", "A search has at most 50 words. Give fewer.");
  return { words, before, limit: Number(limit) };
}

export function parseTimelineQuery(given: Given): TimelineQuery {
  const names = typeof given.kind === "string" ? given.kind.split(",").filter(Boolean) : [];
  const kinds = names.map((name) => {
    const kind = TIMELINE_KINDS.find((one) => one === name || one === `${name}s`);
    if (kind) return kind;
    throw new LaneproofError(
      "INVALID",
      `A timeline has no kind ${JSON.stringify(name.slice(0, 40))}. Give ${TIMELINE_KINDS.join(", ")}.`,
    );
  });
  return { ...parsePageQuery(given), kinds };
}
