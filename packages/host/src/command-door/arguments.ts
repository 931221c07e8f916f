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

/** `path` leads from the command's arguments to the value. */
type Check = (value: unknown, path: string) => void;

let shapes: ReadonlyMap<string, Shape> | undefined;
/** By the full name of each method and type that has been met. */
const checks = new Map<string, Check>();

/**
 * Throws `INVALID` unless each argument has the protocol's type and lies in its range, so that the door and Chromium
 * read a command alike. What is missing, and what the protocol does not name, is left to Chromium, which may be newer.
 */
export function checkArguments(method: string, params: Params): void {
  checkNamed(method)(params, "");
}

function checkNamed(name: string): Check {
  const check = checks.get(name) ?? checkOf((shapes ??= readProtocol()).get(name) ?? {}, name);
  checks.set(name, check);
  return check;
}

/** `owner` is the method or type that `shape` is part of. */
function checkOf(shape: Shape, owner: string): Check {
  const { $ref } = shape;
  if ($ref !== undefined) {
    const name = $ref.includes(".") ? $ref : `${owner.slice(0, owner.indexOf("."))}.${$ref}`;
    // A type may hold itself, so it is looked up only when it is needed.
    let named: Check | undefined;
    return (value, path) => (named ??= checkNamed(name))(value, path);
  }
  const [kind, fits] = KINDS[shape.type ?? ""] ?? [];
  const [least, most] = RANGES.get(owner) ?? (shape.type === "integer" ? INT32 : ANY_NUMBER);
  const checkItem = shape.items && checkOf(shape.items, owner);
  const properties = (shape.properties ?? []).map((property) => ({
    name: property.name,
    check: checkOf(property, `${owner}.${property.name}`),
  }));
  return (value, path) => {
    if (fits?.(value) === false) throw invalid(path, `be ${kind}`);
    if (typeof value === "number" && fits && (value < least || value > most))
      throw invalid(path, `be from ${least} to ${most}`);
    if (checkItem) for (const item of value as unknown[]) checkItem(item, path);
    for (const { name, check } of properties) {
      const given = (value as Params)[name];
      if (given !== undefined && given !== null) check(given, path === "" ? name : `${path}.${name}`);
    }
  };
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
