import { generalisedPath, SELECTING_HEADERS, selectorTest, selectorValue } from "./action.ts";
import type { Field } from "./fields.ts";
import { graphqlTargets } from "./graphql.ts";
import { headerOf, mediaTypeOf } from "./outgoing.ts";
import { MESSAGE, type ParsedRequest } from "./parse.ts";
import { readPath } from "./spelling.ts";

/**
 * A request's action, without what `Action.text` leaves out in order to be stored and shown. Telling a repeat can
 * afford to take two actions for one, and a permission cannot. It may hold a secret, so it stays in memory.
 */
export interface ActionScope {
  /** The same for every spelling of the action, whatever its GraphQL operations. */
  readonly loose: string;
  readonly operations: readonly string[];
  /** The same only if no server can take the two for different actions. Undefined if that cannot be told. */
  readonly exact: string | undefined;
}

const GRAPHQL_DOCUMENT = /^\s*(#|\{|(mutation|subscription|query|fragment)\b[^{]{0,2000}\{)/;

export function scopeOf(request: ParsedRequest): ActionScope {
  const { action, graphql, url, body, purpose } = request;
  const fields = request.method === MESSAGE ? body.fields : [...request.query, ...body.fields];
  const selectors = fields.filter(selectorTest(fields, request.method === MESSAGE)).map(spelled);
  const headers = [...SELECTING_HEADERS, "next-action"].map((name) => headerOf(request, name));
  const operations = operationsOf(request);
  const stated = selectors.filter((one) => !/=(-1)?$/.test(one)).map((one) => one.toLowerCase());
  const loose = JSON.stringify([action.text, purpose === "websocket", distinct(stated)]);

  const targets =
    graphql.kind === "effect" && (operations.length > 0 || looksLikeGraphql(request, fields))
      ? graphqlTargets({ ...request, method: request.sentAs }, request.bytes)
      : [];
  if (body.kind === "unreadable" || targets === undefined) return { loose, operations, exact: undefined };
  const { apart, resolved } = readPath(url.pathname);
  const place = [apart, resolved].map((reading) => generalisedPath(reading).join("/").toLowerCase());
  const parameters = url.pathname.match(/;(?!jsessionid=)[^/]*/gi);
  const buttons = fields.flatMap(({ name }) => /^(do|fn|op|cmd)\[[^\]]*\]/i.exec(name)?.[0] ?? []);
  const lists = [request.methods, selectors, buttons, operations, targets].map(distinct);
  return { loose, operations, exact: JSON.stringify([loose, place, parameters, headers, body.kind, lists]) };
}

/** The GraphQL operations that a request runs. Every query is one and the same. */
export function operationsOf({ graphql }: ParsedRequest): string[] {
  return graphql.kind === "read" ? ["query"] : [...graphql.operations];
}

/** Only a route has ids. A word like `s3delete` just looks like one. */
function spelled({ key, value }: Field): string {
  const general = value.includes("/") ? selectorValue(value) : "*";
  return `${key}=${general === "*" ? value : general}`;
}

function looksLikeGraphql(request: ParsedRequest, fields: readonly Field[]): boolean {
  return (
    /\/(graphql|gql)(\.\w+)?\/?$/i.test(request.url.pathname) ||
    mediaTypeOf(request)?.includes("graphql") === true ||
    fields.some(
      ({ key, value }) =>
        /^(operationName|extensions\.persistedQuery)/.test(key) ||
        (key === "query" && GRAPHQL_DOCUMENT.test(value)),
    )
  );
}

function distinct(texts: readonly string[]): string[] {
  return [...new Set(texts)].toSorted();
}
