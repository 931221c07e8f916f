import { createRequire } from "node:module";
import { LaneproofError } from "@laneproof/core";
import { RANGES } from "./argument-ranges.ts";
import type { Params } from "./session/call.ts";

/** A type as the protocol's own JSON describes it. */
interface Shape {
  readonly type?: string;
  readonly $ref?: string;
  readonly items?: Shape;
  readonly properties?: readonly (Shape & { readonly name: string })[];
}

interface Domain {
  readonly domain: string;
  readonly types?: readonly (Shape & { readonly id: string })[];
  readonly commands: readonly { readonly name: string; readonly parameters?: Shape["properties"] }[];
}

const INT32 = [-(2 ** 31), 2 ** 31 - 1] as const;
const ANY_NUMBER = [-Number.MAX_VALUE, Number.MAX_VALUE] as const;
const KINDS: Readonly<Record<string, readonly [string, (value: unknown) => boolean]>> = {
  string: ["a string", (value) => typeof value === "string"],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  integer: ["a whole number", Number.isInteger],
  number: ["a number", Number.isFinite],
  array: ["a list", Array.isArray],
  object: ["an object", (value) => typeof value === "object" && value !== null && !Array.isArray(value)],
};

let shapes: ReadonlyMap<string, Shape> | undefined;

/**
 * Throws `INVALID` unless each argument has the protocol's type and lies in its range, so that the door and Chromium
 * read a command alike. What is missing, and what the protocol does not name, is left to Chromium, which may be newer.
 */
export function checkArguments(method: string, params: Params): void {
  check(params, { $ref: method }, method, "");
}

/** `owner` is the method or type that `shape` is part of, and `path` leads from the command's arguments to the value. */
function check(value: unknown, shape: Shape, owner: string, path: string): void {
  if (shape.$ref !== undefined) {
    const name = shape.$ref.includes(".")
      ? shape.$ref
      : `${owner.slice(0, owner.indexOf("."))}.${shape.$ref}`;
    return check(value, (shapes ??= readProtocol()).get(name) ?? {}, name, path);
  }
  const [kind, fits] = KINDS[shape.type ?? ""] ?? [];
  if (fits?.(value) === false) throw invalid(path, `be ${kind}`);
  if (typeof value === "number" && fits) {
    const [least, most] = RANGES.get(owner) ?? (shape.type === "integer" ? INT32 : ANY_NUMBER);
    if (value < least || value > most) throw invalid(path, `be from ${least} to ${most}`);
  }
  const { items, properties = [] } = shape;
  if (items) for (const item of value as unknown[]) check(item, items, owner, path);
  for (const property of properties) {
    const { name } = property;
    const given = (value as Params)[name];
    if (given !== undefined && given !== null)
      check(given, property, `${owner}.${name}`, path === "" ? name : `${path}.${name}`);
  }
}

function invalid(path: string, wanted: string): LaneproofError {
  return new LaneproofError("INVALID", `"${path}" must ${wanted}.`);
}

/** Each method's arguments and each type, by its full name. Loaded lazily, to keep the CLI's start-up fast. */
function readProtocol(): Map<string, Shape> {
  const require = createRequire(import.meta.url);
  const domains = ["browser", "js"].flatMap(
    (part) => (require(`devtools-protocol/json/${part}_protocol.json`) as { domains: Domain[] }).domains,
  );
  return new Map(
    domains.flatMap(({ domain, types = [], commands }): [string, Shape][] => [
      ...types.map((type): [string, Shape] => [`${domain}.${type.id}`, type]),
      ...commands.map(({ name, parameters = [] }): [string, Shape] => [
        `${domain}.${name}`,
        { properties: parameters },
      ]),
    ]),
  );
}
