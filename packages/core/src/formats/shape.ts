import { Ajv2020, type ErrorObject, type ValidateFunction } from "ajv/dist/2020.js";
import type { Static, TSchema } from "typebox";
import { LaneproofError } from "../errors/error.ts";

// TypeBox builds the schemas. Checking them against the meta-schema would only slow every command's start.
// So would optimising the code of their validators, which takes longer than it saves.
const options = {
  verbose: true,
  strict: false,
  validateSchema: false,
  meta: false,
  code: { optimize: false },
};
const ajv = new Ajv2020({ ...options, allErrors: true });
const failFast = new Ajv2020(options);
const MOST_PROBLEMS_SHOWN = 5;

/**
 * Checks outside input against a schema, and throws `INVALID` with each field and its fix.
 * `what` names the input, as in "The lane's declaration". Values are never quoted: they may be secrets.
 * Where the value came from a file, `lineOf` gives the line of a field's path. `firstOnly` stops at the
 * first problem, for a large value whose problems could fill the memory. Ajv compiles each schema only once.
 */
export function parseShape<Schema extends TSchema>(
  schema: Schema,
  value: unknown,
  what: string,
  lineOf?: (path: readonly string[]) => number,
  firstOnly = false,
): Static<Schema> {
  const validate = (firstOnly ? failFast : ajv).compile(schema);
  if (validate(value)) return value as Static<Schema>;

  const problems = [...new Map(errorsOf(validate).map((error) => [describe(error), error]))];
  const hidden = problems.length - MOST_PROBLEMS_SHOWN;
  const shown = problems
    .slice(0, MOST_PROBLEMS_SHOWN)
    .map(([text, error]) => (lineOf === undefined ? text : `on line ${lineOf(pathOf(error))}, ${text}`))
    .join("; ");
  throw new LaneproofError(
    "INVALID",
    `${what} is not valid: ${shown}${hidden > 0 ? `; and ${hidden} more` : ""}.`,
  );
}

/** What is wrong at one place in a value, in a sentence that does not name the place. */
export interface FieldProblem {
  readonly path: readonly (string | number)[];
  readonly message: string;
}

/** What `parseShape` refuses, for a form that shows each problem at its field. */
export function shapeProblems(schema: TSchema, value: unknown): FieldProblem[] {
  const validate = ajv.compile(schema);
  if (validate(value)) return [];
  return errorsOf(validate).map((error) => {
    const text = describeEmptyOrLong(error) ?? describe({ ...error, instancePath: "" });
    return {
      path: pathOf(error).map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
      message: `${text.charAt(0).toUpperCase()}${text.slice(1)}.`,
    };
  });
}

function errorsOf({ errors }: ValidateFunction): ErrorObject[] {
  return (errors ?? []).filter((error) => !error.schemaPath.includes("/anyOf/"));
}

function describeEmptyOrLong({ keyword, data, params, parentSchema }: ErrorObject): string | undefined {
  if (data === "") return `it is empty, so fill it in${hint(parentSchema as Described)}`;
  if (keyword === "minItems" && params.limit === 1) return "choose at least one";
  if (keyword === "maxLength") return `it is too long: use at most ${params.limit} characters`;
  return keyword === "maxItems" ? `there are too many: keep at most ${params.limit}` : undefined;
}

function pathOf({ instancePath, keyword, params }: ErrorObject): string[] {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keyword === "additionalProperties" ? [...path, String(params.additionalProperty)] : path;
}

interface Described {
  description?: string;
  type?: string;
  const?: unknown;
  anyOf?: Described[];
  properties?: Record<string, Described>;
}

function describe(error: ErrorObject): string {
  const schema = (error.parentSchema ?? {}) as Described;
  const path = fieldPath(error.instancePath);
  const child = (name: string): string => JSON.stringify(path === "" ? name : `${path}.${name}`);
  const field = path === "" ? "it" : JSON.stringify(path);
  switch (error.keyword) {
    case "required": {
      const name = String(error.params.missingProperty);
      return `${child(name)} is missing, so add it${hint(schema.properties?.[name])}`;
    }
    case "additionalProperties": {
      const name = String(error.params.additionalProperty).slice(0, 80);
      const known = Object.keys(schema.properties ?? {});
      const nearest = nearestWord(name, known);
      if (nearest !== undefined)
        return `${child(name)} is not a known field, so write "${nearest}" or remove it`;
      return `${child(name)} is not a known field, so remove it${known.length > 0 ? ` (known: ${known.join(", ")})` : ""}`;
    }
    case "enum":
      return `${field} must be one of ${(error.schema as unknown[]).map((one) => JSON.stringify(one)).join(", ")}`;
    case "const":
      return `${field} must be ${JSON.stringify(error.schema)}`;
    case "anyOf":
      return `${field} must be ${[...new Set((schema.anyOf ?? []).map(kindOf))].join(" or ")}${hint(schema)}`;
    case "type":
      return `${field} must be ${kindOf(schema)}${hint(schema)}`;
    case "pattern":
      return schema.description === undefined
        ? `${field} ${error.message}`
        : `${field} has the wrong form${hint(schema)}`;
    default:
      return `${field} ${error.message}${hint(schema)}`;
  }
}

function fieldPath(pointer: string): string {
  const parts = pointer.split("/").slice(1);
  return parts.map((part, at) => (/^\d+$/.test(part) ? `[${part}]` : at === 0 ? part : `.${part}`)).join("");
}

function kindOf(schema: Described): string {
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  const type = schema.type ?? "value";
  const plain: Record<string, string> = {
    array: "a list",
    boolean: "true or false",
    object: "a well-formed object",
  };
  return plain[type] ?? `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

function hint(schema: Described | undefined): string {
  const text = schema?.description?.replace(/\.$/, "");
  return text === undefined ? "" : ` (${text.charAt(0).toLowerCase()}${text.slice(1)})`;
}

/** The known word that a mistyped one most likely meant, if any is close. */
export function nearestWord(word: string, known: readonly string[]): string | undefined {
  const ranked = known
    .map((candidate) => ({ candidate, edits: editDistance(word.toLowerCase(), candidate.toLowerCase()) }))
    .toSorted((a, b) => a.edits - b.edits);
  const best = ranked[0];
  return best !== undefined && best.edits <= Math.max(2, word.length / 3) ? best.candidate : undefined;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}
