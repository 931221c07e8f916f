import { type Content, type Field, fieldsOf, type Inspection, LaneproofError } from "@laneproof/core";
import { SerialQueue } from "@laneproof/store";
import { inspectAtEndpoint } from "./endpoint.ts";
import { LocalInspector } from "./local.ts";

const DEFAULT_TIMEOUT_MS = 10_000;

export type Operation = "save" | "list" | "prepare" | "apply";

/** Data-loss inspection of names, titles, groups and URLs. Nothing is remembered, so each use is inspected anew. */
export class Inspector {
  readonly #ca: readonly string[];
  readonly #local = new LocalInspector();
  readonly #turns = new SerialQueue();

  constructor(ca: readonly string[]) {
    this.#ca = ca;
  }

  /** For each collection, its first field that is blocked, if any. Throws unless every inspector judged every field. */
  async blockedFields(
    operation: Operation,
    contents: readonly Content[],
    settings: Inspection,
  ): Promise<(Field | undefined)[]> {
    const { patterns = [], endpoint, timeoutMs = DEFAULT_TIMEOUT_MS } = settings;
    const groups = contents.map(fieldsOf);
    const blocked = await judged("Local inspection", groups.flat(), (fields) => {
      const texts = fields.map(({ text }) => text);
      return this.#turns.run(() => this.#local.inspect(texts, patterns, timeoutMs));
    });
    if (endpoint !== undefined) {
      // What is already known to hold a secret is not sent anywhere.
      const clean = groups.filter((fields) => !fields.some((field) => blocked.has(field))).flat();
      const ask = (fields: readonly Field[]): Promise<unknown> =>
        inspectAtEndpoint({ endpoint, operation, fields, timeoutMs, ca: this.#ca });
      for (const field of await judged("The policy's inspection endpoint", clean, ask)) blocked.add(field);
    }
    return groups.map((fields) => fields.find((field) => blocked.has(field)));
  }
}

async function judged(
  who: string,
  fields: readonly Field[],
  ask: (fields: readonly Field[]) => Promise<unknown>,
): Promise<Set<Field>> {
  if (fields.length === 0) return new Set();
  const failed = (how: string): LaneproofError =>
    new LaneproofError(
      "INSPECTION_FAILED",
      `${who} ${how}, so nothing was done. Try again later, or tell an administrator.`,
    );
  // The inspector's own error is dropped, as it may quote what was inspected.
  const verdicts = await ask(fields).catch((error: unknown) => {
    throw failed(
      error instanceof Error && /^(Timeout|Abort)Error$/.test(error.name)
        ? "did not answer in time"
        : "is unavailable",
    );
  });
  if (
    !Array.isArray(verdicts) ||
    verdicts.length !== fields.length ||
    verdicts.some((verdict) => typeof verdict !== "boolean")
  ) {
    throw failed("did not give a verdict on every text");
  }
  return new Set(fields.filter((_, at) => verdicts[at] === false));
}
