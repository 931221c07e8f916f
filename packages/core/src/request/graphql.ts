import { Kind, type OperationDefinitionNode, OperationTypeNode, parse } from "graphql/language/index.js";
import { type Node as JsonNode, parseTree } from "jsonc-parser";
import { mediaTypeOf, type Outgoing } from "./outgoing.ts";

/**
 * What a GraphQL request does. An effect names its operations; it names none when they cannot be told,
 * and then stands for every operation at its URL.
 */
export type GraphqlReading =
  { readonly kind: "read" } | { readonly kind: "effect"; readonly operations: readonly string[] };

const READ: GraphqlReading = { kind: "read" };
const UNREADABLE: GraphqlReading = { kind: "effect", operations: [] };
const MOST_TOKENS = 50_000;
const MOST_OPERATIONS = 50;
const NAME = /^[\w:.-]{1,100}$/;
const FIELDS: ReadonlySet<string> = new Set(["query", "operationName", "variables", "extensions"]);
/** URL parameters by which one server or another chooses what to run. */
const CHOOSERS = /^(query|operationName|extensions|id|doc_?id|document_?id|query_?id|hash|sha256Hash)(\[|$)/i;

const GRAPHQL_KEYS = ['"query"', '"operationName"', '"persistedQuery"', '"documentId"'];

type Call = Readonly<Record<string, unknown>>;

/** A read only if every operation that a server could run for it is plainly a query. */
export function readGraphql(request: Outgoing, body: Uint8Array | undefined): GraphqlReading {
  try {
    const readings = callsOf(request, body).map(readCall);
    const effects = readings.filter((reading) => reading.kind === "effect");
    if (readings.length > 0 && effects.length === 0) return READ;
    const operations = [...new Set(effects.flatMap((effect) => effect.operations))];
    const named = effects.every((effect) => effect.operations.length > 0);
    return named && operations.length <= MOST_OPERATIONS ? { kind: "effect", operations } : UNREADABLE;
  } catch {
    // Bad UTF-8, bad JSON, bad GraphQL, or nesting deep enough to exhaust a parser's stack.
    return UNREADABLE;
  }
}

/**
 * What a request's operations run: their top-level fields, or the ids of persisted ones. An operation's name is only
 * the page's word for that. Undefined if it cannot be told.
 */
export function graphqlTargets(request: Outgoing, body: Uint8Array | undefined): string[] | undefined {
  const reading = readGraphql(request, body);
  if (reading.kind === "effect" && reading.operations.length === 0) return undefined;
  const targets = callsOf(request, body).flatMap(({ variables: _content, operationName: _name, ...call }) => {
    const { query, extensions, ...ids } = call;
    const persisted = (extensions as { persistedQuery?: unknown } | null | undefined)?.persistedQuery;
    return [JSON.stringify([persisted, ids]), ...(typeof query === "string" ? topFieldsOf(query) : [])];
  });
  return targets.every((target) => target !== undefined) ? targets : undefined;
}

function topFieldsOf(query: string): (string | undefined)[] {
  try {
    return parse(query, { noLocation: true, maxTokens: MOST_TOKENS })
      .definitions.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION)
      .flatMap((operation) => namesOf({ ...operation, name: undefined }));
  } catch {
    return [undefined];
  }
}

function callsOf(request: Outgoing, body: Uint8Array | undefined): Call[] {
  if (request.purpose === "websocket") return [];
  if (body !== undefined && body.length > 0 && !mayBeGraphql(request, body)) return [];
  const choosers = [...request.url.searchParams].filter(([name]) => CHOOSERS.test(name));
  const inUrl = Object.fromEntries(choosers);
  if (Object.keys(inUrl).length < choosers.length) return [];
  if (request.method === "GET" || request.method === "HEAD") {
    return [{ ...inUrl, extensions: JSON.parse(inUrl.extensions ?? "null") as unknown }];
  }
  if (request.method !== "POST" || body === undefined) return [];

  const calls = callsInBody(mediaTypeOf(request), new TextDecoder("utf-8", { fatal: true }).decode(body));
  // Servers differ on whether the URL or the body wins, so the two must agree.
  return calls.every((call) => choosers.every(([name, value]) => call[name] === value)) ? calls : [];
}

/** A cheap test, because this runs for every effect and most are not GraphQL. */
function mayBeGraphql(request: Outgoing, body: Uint8Array): boolean {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  return mediaTypeOf(request) === "application/graphql" || GRAPHQL_KEYS.some((key) => bytes.includes(key));
}

function callsInBody(type: string | undefined, text: string): Call[] {
  if (type === "application/graphql") return [{ query: text }];
  if (type !== "application/json" && type !== "application/graphql+json") return [];
  const calls = [JSON.parse(text) as Call | Call[]].flat();
  const tree = parseTree(text);
  const nodes: (JsonNode | undefined)[] = tree?.type === "array" ? (tree.children ?? []) : [tree];
  // Of a repeated key, JSON.parse keeps the last and some servers the first.
  const plain = calls.every((call, at) => Object.keys(call).length === nodes[at]?.children?.length);
  return plain ? calls : [];
}

function readCall(call: Call): GraphqlReading {
  const { query, operationName, extensions } = call;
  const persisted = (extensions as { persistedQuery?: { sha256Hash?: unknown } } | null | undefined)
    ?.persistedQuery;
  if (persisted !== undefined || typeof query !== "string") {
    return effectNamed([operationName ?? persisted?.sha256Hash ?? call.documentId]);
  }
  if (Object.keys(call).some((field) => !FIELDS.has(field))) return UNREADABLE;

  const { definitions } = parse(query, { noLocation: true, maxTokens: MOST_TOKENS });
  const chosen = definitions
    .filter((definition) => definition.kind === Kind.OPERATION_DEFINITION)
    .filter(({ name }) => (operationName ?? "") === "" || name?.value === operationName);
  const [operation] = chosen;
  if (operation === undefined || chosen.length > 1) return UNREADABLE;
  return operation.operation === OperationTypeNode.QUERY ? READ : effectNamed(namesOf(operation));
}

/** An operation without a name goes by its top-level fields. */
function namesOf({ name, selectionSet }: OperationDefinitionNode): (string | undefined)[] {
  if (name !== undefined) return [name.value];
  return selectionSet.selections.map((field) => (field.kind === Kind.FIELD ? field.name.value : undefined));
}

function effectNamed(names: readonly unknown[]): GraphqlReading {
  const operations = names.filter((name): name is string => typeof name === "string" && NAME.test(name));
  return operations.length === names.length ? { kind: "effect", operations } : UNREADABLE;
}
