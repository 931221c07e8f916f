import { STATUS_CODES } from "node:http";
import { type TSchema, Type } from "typebox";
import type { Tool } from "../../tools/tool.ts";
import { NAMES } from "../access.ts";
import { PROBLEM_TYPE } from "../problem.ts";
import type { Route } from "../route.ts";
import { ROUTES } from "../server.ts";
import { TOOL_ROUTES } from "../tool-routes.ts";
import { TOOLS } from "../tool-table.ts";
import { componentSchemas, SCHEMAS, withReferences } from "./components.ts";
import { type Description, DESCRIPTIONS, PATH_PARAMETERS } from "./descriptions.ts";

interface Call extends Omit<Route, "answer">, Description {
  /** A status of failure that has the answer's shape, and is no problem document. */
  readonly failure?: number;
}

const HEALTH: Call = {
  method: "GET",
  path: "/healthz",
  name: "host.health",
  who: "anyone",
  summary: "Ask whether the browser and the store are up",
  answer: SCHEMAS.Health,
  failure: 503,
};

const UNDESCRIBED = Type.Object(
  {},
  { description: "It has no schema. See docs/api.md and the pages that it links." },
);

/** The text of `schemas/openapi.v1.json`. No host loads this module. */
export function openApiText(): string {
  const routes = ROUTES.map((route): Call => ({ ...route, answer: undefined, ...DESCRIPTIONS[route.name] }));
  const document = {
    openapi: "3.1.0",
    info: {
      title: "laneproof host",
      version: "1",
      description:
        "The HTTP API of `laneproof serve`: see docs/api.md. With no policy, the operator is the approver. " +
        "An actor's credential also stands for its last lease, in the calls on a lane that it opened.",
      license: { name: "MIT", identifier: "MIT" },
    },
    servers: [{ url: "/", description: "The `url` in serve.json." }],
    security: [{ bearer: [] }],
    paths: pathsOf([HEALTH, ...routes, ...TOOLS.map(toolCall)]),
    components: {
      securitySchemes: {
        bearer: {
          type: "http",
          scheme: "bearer",
          description:
            "The operator's token from serve.json, a lease's token, or an actor's or a person's credential.",
        },
      },
      responses: {
        Problem: {
          description: "The call was refused, or failed.",
          content: contentOf(SCHEMAS.Problem, PROBLEM_TYPE),
        },
      },
      schemas: componentSchemas(),
    },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}

/** OpenAPI cannot choose a body's schema by a parameter, so each tool gets a path of its own. */
function toolCall({ name, description, schema }: Tool<never>): Call {
  const [{ method, path, who }] = TOOL_ROUTES;
  return {
    method,
    path: path.replace(":id", name),
    name: `tools.${name}`,
    who,
    summary: `Call the tool "${name}"`,
    note: description,
    body: schema,
    answer: SCHEMAS.ToolResult,
  };
}

function pathsOf(calls: readonly Call[]): Record<string, object> {
  const paths: Record<string, object> = {};
  for (const call of calls) {
    const { path, parameters } = addressOf(call);
    paths[path] = { ...paths[path], [call.method.toLowerCase()]: operationOf(call, parameters) };
  }
  return paths;
}

function addressOf({ path, query = {} }: Call): { path: string; parameters: object[] } {
  const inQuery = Object.entries(query).map(([name, schema]) => ({ name, in: "query", schema }));
  const segment = /([^/]+)\/:id/.exec(path)?.[1];
  if (segment === undefined) return { path, parameters: inQuery };
  const parameter = PATH_PARAMETERS[segment];
  if (parameter === undefined) throw new Error(`Add "${segment}" to PATH_PARAMETERS, for ${path}.`);
  const inPath = { ...parameter, in: "path", required: true, schema: withReferences(parameter.schema) };
  return { path: path.replace(":id", `{${parameter.name}}`), parameters: [inPath, ...inQuery] };
}

function operationOf(call: Call, parameters: readonly object[]): object {
  const { name, summary, note = "", body, answer = UNDESCRIBED, status = 200, failure } = call;
  const who = [call.who].flat();
  const answered = (failure === undefined ? [status] : [status, failure]).map((one): [number, object] => [
    one,
    { description: STATUS_CODES[one], content: contentOf(answer) },
  ]);
  return {
    operationId: name,
    summary,
    description: `Who may: ${who.map((one) => NAMES[one]).join(", ")}. ${note}`.trim(),
    security: who.includes("anyone") ? [] : undefined,
    parameters: parameters.length > 0 ? parameters : undefined,
    // The server reads a missing body as `{}`.
    requestBody: body && { required: (body.required?.length ?? 0) > 0, content: contentOf(body) },
    responses: { ...Object.fromEntries(answered), default: { $ref: "#/components/responses/Problem" } },
  };
}

function contentOf(schema: TSchema, type = "application/json"): object {
  return { [type]: { schema: withReferences(schema) } };
}
