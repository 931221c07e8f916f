import { ALLOWED_METHODS } from "./allowed-methods.ts";
import { DENIED_METHODS } from "./denied-methods.ts";
import { CAPTURE_REWRITES } from "./rewrites/captures.ts";
import { CONTEXT_REWRITES } from "./rewrites/contexts.ts";
import { COOKIE_REWRITES } from "./rewrites/cookies.ts";
import { FATAL_ARGUMENT_REWRITES } from "./rewrites/fatal-arguments.ts";
import { FILE_REWRITES } from "./rewrites/files.ts";
import { INTERCEPTION_REWRITES } from "./rewrites/interception.ts";
import { KEYBOARD_REWRITES } from "./rewrites/keyboard.ts";
import { MOUSE_REWRITES } from "./rewrites/mouse.ts";
import { QUOTA_REWRITES } from "./rewrites/quota.ts";
import { TARGET_REWRITES } from "./rewrites/targets.ts";
import { URL_REWRITES } from "./rewrites/urls.ts";
import { WINDOW_REWRITES } from "./rewrites/windows.ts";
import type { Rewrite } from "./session/call.ts";

type MethodClass =
  | { readonly kind: "allowed" }
  | { readonly kind: "rewritten"; readonly rewrite: Rewrite }
  | { readonly kind: "denied"; readonly reason: string };

const REWRITES = {
  ...TARGET_REWRITES,
  ...CONTEXT_REWRITES,
  ...COOKIE_REWRITES,
  ...INTERCEPTION_REWRITES,
  ...WINDOW_REWRITES,
  ...FILE_REWRITES,
  ...URL_REWRITES,
  ...MOUSE_REWRITES,
  ...KEYBOARD_REWRITES,
  ...CAPTURE_REWRITES,
  ...QUOTA_REWRITES,
  ...FATAL_ARGUMENT_REWRITES,
};

/** Every method of the DevTools protocol, once. A method that is not here is denied. */
export const METHOD_CLASSES: readonly (readonly [string, MethodClass])[] = [
  ...methodsIn(ALLOWED_METHODS).map((method) => [method, { kind: "allowed" }] as const),
  ...Object.entries(REWRITES).map(([method, rewrite]) => [method, { kind: "rewritten", rewrite }] as const),
  ...Object.entries(DENIED_METHODS).flatMap(([reason, domains]) =>
    methodsIn(domains).map((method) => [method, { kind: "denied", reason }] as const),
  ),
];

const BY_METHOD = new Map(METHOD_CLASSES);

export function classify(method: string): MethodClass {
  return BY_METHOD.get(method) ?? { kind: "denied", reason: "is not a method that laneproof knows" };
}

function methodsIn(domains: Readonly<Record<string, string>>): string[] {
  return Object.entries(domains).flatMap(([domain, names]) =>
    names
      .trim()
      .split(/\s+/)
      .map((name) => `${domain}.${name}`),
  );
}
