// Odd commands, made from the protocol's own description.
import { createRequire } from "node:module";
import fc from "fast-check";
import { classify } from "../../packages/host/src/command-door/classify.ts";

const require = createRequire(import.meta.url);
const DOMAINS = ["browser", "js"].flatMap(
  (part) => require(`devtools-protocol/json/${part}_protocol.json`).domains,
);
const TYPES = new Map(
  DOMAINS.flatMap(({ domain, types = [] }) => types.map((type) => [`${domain}.${type.id}`, type])),
);

/** These end or stall their own page by design, and the commands after them would go untried. */
const LEFT_OUT =
  /\.(close|closeTarget|crash|detachFromTarget|pause|waitForDebugger|takeHeapSnapshot|setCPUThrottlingRate|setVirtualTimePolicy|setWebLifecycleState)$/;

const INTEGERS = [
  0,
  1,
  1,
  2,
  3,
  10,
  100,
  800,
  -1,
  255,
  256,
  0x2_00_56,
  30_000,
  1e6,
  1e7,
  2 ** 31 - 1,
  -(2 ** 31),
];
const NUMBERS = [...INTEGERS, 0.5, 1e-9, 5e-324, 2 ** 53, 1e39, 1e308, -1e308];
const STRINGS = [
  "",
  "x",
  "1",
  "*",
  "{}",
  "a b",
  "\0",
  "\r\n",
  "\ud800",
  "é😀",
  "%",
  "AAAA",
  "x".repeat(70_000),
];
const WRONG = [
  null,
  "1",
  1.5,
  2 ** 32,
  true,
  [],
  [[]],
  {},
  { toString: 1 },
  { $nested: 295 },
  { $nested: 50_000 },
];

/** Stand-ins for what only a running lane knows, by the names of the arguments that take it. */
const KNOWN = [
  [/^(target|frame)Id$/, "$target"],
  [/^(nodeId|backendNodeId)s?$/, "$node"],
  [/objectId$/i, "$object"],
  [/^windowId$/, "$window"],
  [/origin$/i, "$origin"],
  [/url$|^storageKey$/i, "$url"],
];

/** The type that a shape refers to, and its domain. */
function referredTo({ $ref }, domain) {
  const reference = $ref.includes(".") ? $ref : `${domain}.${$ref}`;
  return [TYPES.get(reference), reference.split(".")[0]];
}

function valuesOf(shape, domain, name, depth) {
  if (shape.$ref) return valuesOf(...referredTo(shape, domain), name, depth);
  const known = shape.type === "array" ? undefined : KNOWN.find(([names]) => names.test(name))?.[1];
  const fitting = fittingValuesOf(shape, domain, name, depth);
  return fc.oneof(
    { arbitrary: fitting, weight: 40 },
    ...(known ? [{ arbitrary: fc.constant(known), weight: 200 }] : []),
    fc.constantFrom(...WRONG),
  );
}

function fittingValuesOf(shape, domain, name, depth) {
  if (shape.enum) return fc.constantFrom(...shape.enum);
  if (shape.type === "boolean") return fc.boolean();
  if (shape.type === "integer") return fc.constantFrom(...INTEGERS);
  if (shape.type === "number") return fc.constantFrom(...NUMBERS);
  if (shape.type === "string") return fc.constantFrom(...STRINGS);
  if (depth > 4) return fc.constant(shape.type === "array" ? [] : {});
  if (shape.type === "array")
    return fc.array(valuesOf(shape.items, domain, name, depth + 1), { maxLength: 3 });
  return recordOf(shape.properties ?? [], domain, depth + 1);
}

/** Most optional arguments are left out, or one of the many would nearly always be refused. */
function recordOf(properties, domain, depth) {
  const fields = properties.map((one) => {
    const values = valuesOf(one, domain, one.name, depth);
    return [
      one.name,
      one.optional ? fc.oneof(fc.constant(undefined), fc.constant(undefined), values) : values,
    ];
  });
  return fc.record(Object.fromEntries(fields));
}

const COMMANDS = DOMAINS.flatMap(({ domain, commands }) =>
  commands
    .map(({ name, parameters = [] }) => ({ method: `${domain}.${name}`, domain, parameters }))
    .filter(({ method }) => !LEFT_OUT.test(method) && classify(method).kind !== "denied"),
);

/** The same seed gives the same commands. A method comes more often the more arguments it has. */
export function oddCommands(seed, count, only = /./) {
  const commands = COMMANDS.filter(({ method }) => only.test(method)).map(
    ({ method, domain, parameters }) => ({
      weight: 1 + 2 * Math.min(parameters.length, 6),
      arbitrary: fc.record({ method: fc.constant(method), params: recordOf(parameters, domain, 0) }),
    }),
  );
  return fc.sample(fc.oneof(...commands), { seed, numRuns: count, unbiased: true });
}

/** For each method with numbers: every odd value in each of them, while its other arguments are plain or left out. */
export function sweptCommands(only = /./) {
  return COMMANDS.filter(({ method }) => only.test(method))
    .map(({ method, domain, parameters }) =>
      sweep({ properties: parameters }, domain, "", 0).odd.map((params) => ({ method, params })),
    )
    .filter((commands) => commands.length > 0);
}

function sweep(shape, domain, name, depth) {
  if (shape.$ref) return sweep(...referredTo(shape, domain), name, depth);
  const known = KNOWN.find(([names]) => names.test(name))?.[1];
  if (shape.type === "array") {
    const { plain, odd } = sweep(shape.items, domain, name, depth + 1);
    return { plain: [plain], odd: odd.map((item) => [item]) };
  }
  if (known || shape.enum) return { plain: known ?? shape.enum[0], odd: [] };
  if (shape.type === "integer") return { plain: 1, odd: [...new Set(INTEGERS)] };
  if (shape.type === "number") return { plain: 1, odd: [...new Set(NUMBERS)] };
  if (shape.type === "boolean" || shape.type === "string")
    return { plain: shape.type === "boolean" || "x", odd: [] };
  const fields = (depth > 2 ? [] : (shape.properties ?? [])).map((one) => ({
    ...one,
    ...sweep(one, domain, one.name, depth + 1),
  }));
  const plain = Object.fromEntries(fields.filter((one) => !one.optional).map((one) => [one.name, one.plain]));
  return { plain, odd: fields.flatMap((one) => one.odd.map((value) => ({ ...plain, [one.name]: value }))) };
}

/** The arguments as JSON, with the stand-ins filled in. `JSON.stringify` cannot nest as deeply as this. */
export function spelled(params, known) {
  return JSON.stringify(params)
    .replace(/"\$(\w+)"(?!:)/g, (_, name) => JSON.stringify(known[name]))
    .replace(/\{"\$nested":(\d+)\}/g, (_, depth) => "[".repeat(depth) + "]".repeat(depth));
}
