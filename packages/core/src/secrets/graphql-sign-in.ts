import { Kind, parse, visit } from "graphql/language/index.js";
import type { ParsedRequest } from "../request/parse.ts";
import type { PlacedField } from "./placed-fields.ts";

const MOST_TOKENS = 2000;
const GRAPHQL_FIELD = /^(query|variables|extensions|operationName|doc(ument)?_?id)(\.|$)/i;

/** What a GraphQL request does with one of its variables. */
interface VariableUse {
  /** The operation's one top-level field. */
  readonly mutation: string;
  /** Where the value arrives, like `input.password`. */
  readonly argument: string;
}

/** Also what only may be GraphQL, such as a stored operation that is named by its id. */
export function isGraphql({ url }: ParsedRequest, fields: readonly PlacedField[]): boolean {
  return /g(raph)?ql/i.test(url.pathname) || fields.some(({ name }) => GRAPHQL_FIELD.test(name));
}

/** Nothing unless the request is one operation with one top-level field, whose arguments take the variable once. */
export function variableUse(
  { graphql }: ParsedRequest,
  fields: readonly PlacedField[],
  { name }: PlacedField,
): VariableUse | undefined {
  if (graphql.kind === "effect" && graphql.operations.length === 0) return undefined;
  const [root, variable, ...inside] = name.split(".");
  const [query, ...others] = fields.filter((field) => field.name === "query");
  const isPlain = fields.every((field) =>
    /^(query|operationName|variables\..+|extensions\.client.+)$/.test(field.name),
  );
  if (root !== "variables" || query === undefined || others.length > 0 || !isPlain) return undefined;
  try {
    const document = parse(query.value, { noLocation: true, maxTokens: MOST_TOKENS });
    const operations = document.definitions.filter((one) => one.kind === Kind.OPERATION_DEFINITION);
    const [top, ...more] = operations.flatMap(({ selectionSet }) => selectionSet.selections);
    if (top?.kind !== Kind.FIELD || more.length > 0) return undefined;

    const uses: (string | undefined)[] = [];
    visit(document, {
      VariableDefinition: () => false,
      Variable: (node, _key, parent, _path, ancestors) => {
        if (node.name.value !== variable) return;
        const around = [...ancestors, parent].flatMap((one) => (one && "kind" in one ? [one] : []));
        const names = around.flatMap((one) =>
          one.kind === Kind.ARGUMENT || one.kind === Kind.OBJECT_FIELD ? [one.name.value] : [],
        );
        const owner = around.findLast((one) => one.kind === Kind.FIELD || one.kind === Kind.DIRECTIVE);
        uses.push(owner === top ? [...names, ...inside].join(".") : undefined);
      },
    });
    const [argument] = uses;
    return argument !== undefined && uses.length === 1 ? { mutation: top.name.value, argument } : undefined;
  } catch {
    return undefined;
  }
}
