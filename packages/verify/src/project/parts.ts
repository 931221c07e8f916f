import { resolve } from "node:path";
import { recordedPath } from "../files/subject-files.ts";
import type { Capability } from "../format/driver-protocol.ts";
import type { Config } from "./config.ts";

/** One subject of a configuration. Its paths are from the project's root, and its name is the one in its run. */
export type Part = { readonly name: string; readonly folder: string } & (
  | { readonly kind: "driver"; readonly command: string; readonly capabilities: readonly Capability[] }
  | { readonly kind: "tool"; readonly file: string; readonly capabilities: readonly Capability[] }
  | { readonly kind: "mcp" | "declaration"; readonly file: string }
  | { readonly kind: "policy"; readonly file: string; readonly expectations: readonly string[] }
  | { readonly kind: "tests"; readonly file: string; readonly proofs: readonly string[] }
  | { readonly kind: "laneproof"; readonly suites: readonly string[] }
);

/** The first subject of a kind has the folder of that name, such as `mcp`. The next has `mcp-2`. */
export function partsOf(config: Config, root: string): Part[] {
  const {
    drivers = [],
    adapters = [],
    mcp = [],
    declarations = [],
    policies = [],
    tests = [],
    suites = [],
  } = config;
  const place = <Kind extends Part["kind"]>(kind: Kind, at: number): { kind: Kind; folder: string } => ({
    kind,
    folder: at === 0 ? kind : `${kind}-${at + 1}`,
  });
  const named = (file: string): { file: string; name: string } => ({
    file,
    name: recordedPath(resolve(root, file), root),
  });
  return [
    ...drivers.map(({ command, capabilities = ["sessions" as const] }, at) => {
      return { ...place("driver", at), name: command, command, capabilities };
    }),
    ...adapters.map(({ file, capabilities = ["sessions" as const] }, at) => {
      return { ...place("tool", at), ...named(file), capabilities };
    }),
    ...mcp.map((file, at) => ({ ...place("mcp", at), ...named(file) })),
    ...declarations.map((file, at) => ({ ...place("declaration", at), ...named(file) })),
    ...policies.map(({ file, expectations = [] }, at) => {
      return { ...place("policy", at), ...named(file), expectations };
    }),
    ...tests.map(({ config, proofs = [] }, at) => ({ ...place("tests", at), ...named(config), proofs })),
    ...(suites.length > 0 ? [{ ...place("laneproof", 0), name: "laneproof", suites }] : []),
  ];
}

/** Whether a subject of some configuration would have its run in a folder of this name. */
export function isPartFolder(name: string): boolean {
  return /^(driver|tool|mcp|declaration|policy|tests|laneproof)(-\d{1,2})?$/.test(name);
}

export function filesOf(part: Part): string[] {
  if (part.kind === "driver" || part.kind === "laneproof") return [];
  return [part.file, ...(part.kind === "policy" ? part.expectations : [])];
}
