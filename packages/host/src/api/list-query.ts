import { LaneproofError, momentIn } from "@laneproof/core";
import { type TProperties, Type } from "typebox";
import type { ApiCall } from "./route.ts";

const MOST_IN_PAGE = 1000;
const MOST_CHARACTERS = 200;

export const LIMIT = Type.Integer({ minimum: 1, maximum: MOST_IN_PAGE, description: "The size of a page." });

/** The filters and the paging in a list's address. An empty value counts as none. */
export class ListQuery {
  readonly #query: ApiCall["query"];

  /** A misspelt filter is refused, since the whole list would pass for what it found. */
  constructor(query: ApiCall["query"], known: TProperties) {
    this.#query = query;
    const unknown = Object.keys(query).find((name) => !Object.hasOwn(known, name));
    if (unknown !== undefined)
      throw invalid(unknown.slice(0, 80), `is unknown, so use one of ${Object.keys(known).join(", ")}`);
  }

  get limit(): number | undefined {
    return this.number("limit", MOST_IN_PAGE);
  }

  text(name: string): string | undefined {
    const value = this.#query[name];
    const text = typeof value === "string" ? value.trim() : "";
    if (text.length > MOST_CHARACTERS) throw invalid(name, `must have at most ${MOST_CHARACTERS} characters`);
    if (text.includes("\0")) throw invalid(name, "must have no NUL character");
    return text || undefined;
  }

  number(name: string, most: number): number | undefined {
    const expected = `a whole number from 1 to ${most}`;
    return this.#parsed(name, expected, (text) =>
      /^[1-9]\d*$/.test(text) && Number(text) <= most ? Number(text) : undefined,
    );
  }

  oneOf<Word extends string>(name: string, words: readonly Word[]): Word | undefined {
    return this.#parsed(name, `one of ${words.join(", ")}`, (text) => words.find((word) => word === text));
  }

  moment(name: string, end: "first" | "last"): number | undefined {
    return this.#parsed(name, "a time like 2030-01-31 or 2030-01-31T09:30:00Z", (text) =>
      momentIn(text, end),
    );
  }

  #parsed<Value>(
    name: string,
    expected: string,
    parse: (text: string) => Value | undefined,
  ): Value | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) throw invalid(name, `must be ${expected}`);
    return value;
  }
}

function invalid(name: string, problem: string): LaneproofError {
  return new LaneproofError("INVALID", `The query is not valid: ${JSON.stringify(name)} ${problem}.`);
}
