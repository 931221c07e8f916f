// Makes schemas/openapi.v1.json. No host loads this module.
import { STATUS_CODES } from "node:http";
import { fastifySwagger } from "@fastify/swagger";
import * as core from "@laneproof/core";
import { fastify, type FastifyInstance, type FastifySchema } from "fastify";
import { type TSchema, Type } from "typebox";
import * as answers from "./answers.ts";
import { PROBLEM_TYPE } from "./problem.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./server.ts";
import { TOOL_ROUTE } from "./tool-routes.ts";
import { TOOLS } from "./tool-table.ts";

/**
 * An exported `LeaseSchema` is the component `Lease`, and generated clients take their types' names from that.
 * They are matched by text, because `Type.Optional` makes a copy. A plain string would match by accident, so only names count.
 */
const NAME_OF_TEXT = new Map(
  Object.entries({ ...core, ...answers })
    .filter(
      ([name, value]) => name.endsWith("Schema") && (!Type.IsString(value) || name.endsWith("NameSchema")),
    )
    .map(([name, schema]) => [JSON.stringify(schema), name.replace(/Schema$/, "")]),
);

const BEARER =
  "The operator's token from serve.json, a lease's token, or an actor's or a person's credential.";
const DESCRIPTION =
  "The HTTP API of `laneproof serve`: see docs/api.md. With no policy, the operator is the approver. " +
  "An actor's credential also stands for its last lease, in the calls on a lane that it opened.";

export async function openApiText(): Promise<string> {
  const app = fastify();
  // This instance serves nothing, so nothing is compiled.
  app.setValidatorCompiler(() => () => true).setSerializerCompiler(() => String);
  const problem = { [PROBLEM_TYPE]: { schema: { $ref: "#/components/schemas/Problem" } } };
  await app.register(fastifySwagger, {
    convertConstToEnum: false,
    refResolver: { buildLocalReference: ({ $id }) => $id as string },
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "laneproof host",
        version: "1",
        description: DESCRIPTION,
        license: { name: "MIT", identifier: "MIT" },
      },
      servers: [{ url: "/", description: "The `url` in serve.json." }],
      security: [{ bearer: [] }],
      components: {
        securitySchemes: { bearer: { type: "http", scheme: "bearer", description: BEARER } },
        responses: { Problem: { description: "The call was refused, or failed.", content: problem } },
      },
    },
  });
  // No route refers to these two.
  for (const schema of [answers.ProblemSchema, core.DeclarationSchema]) withReferences(app, schema);

  const add = (method: string, url: string, schema: FastifySchema): unknown =>
    app.route({ method, url, schema, handler: () => undefined });
  add("GET", "/healthz", {
    operationId: "host.health",
    summary: "Ask whether the browser and the store are up",
    description: "Who may: anybody.",
    security: [],
    response: responses(app, answers.HealthSchema, 200, 503),
  });
  for (const route of ROUTES) add(route.method, route.url, schemaOf(app, route));
  // OpenAPI cannot choose a body's schema by a parameter, so each tool also gets a path of its own.
  for (const { name, description, schema: body } of TOOLS) {
    const schema = { description, body, answer: TOOL_ROUTE.schema.answer };
    const route = { ...TOOL_ROUTE, summary: `Call the tool "${name}"`, schema };
    add(route.method, route.url.replace(":name", name), {
      ...schemaOf(app, route),
      operationId: `tools.${name}`,
    });
  }

  await app.ready();
  const document = app.swagger();
  // The plugin cannot refer to a shared response, and calls every body required.
  type Operation = { responses: object; requestBody?: object; "x-body-required"?: boolean };
  const paths = document.paths as Record<string, Record<string, Operation>>;
  for (const operation of Object.values(paths).flatMap((path) => Object.values(path))) {
    Object.assign(operation.responses, { default: { $ref: "#/components/responses/Problem" } });
    Object.assign(operation.requestBody ?? {}, { required: operation["x-body-required"] });
    delete operation["x-body-required"];
  }
  return `${JSON.stringify(document, null, 2)}\n`;
}

function schemaOf(app: FastifyInstance, { name, summary, schema }: Route): FastifySchema {
  const { description = "", params, query, body = schema.uncheckedBody, status = 200, answer } = schema;
  const groups = core.callersOf(name);
  const who = groups.map((group) => core.CALLER_GROUPS[group]).join(", ");
  return {
    operationId: name,
    summary,
    description: `Who may: ${who}. ${description}`.trim(),
    ...(groups.includes("anyone") && { security: [] }),
    ...(params && { params: Type.Object(params) }),
    ...(query && { querystring: Type.Partial(Type.Object(query)) }),
    // The server reads a missing body as `{}`.
    ...(body && { body: withReferences(app, body), "x-body-required": "required" in body }),
    response: responses(app, answer, status),
  };
}

function responses(app: FastifyInstance, answer: TSchema, ...statuses: number[]): object {
  const schema = withReferences(app, answer);
  return Object.fromEntries(
    statuses.map((status) => [status, { description: STATUS_CODES[status], ...schema }]),
  );
}

/** The schema, with a reference in place of each component, which is added to `app`. `own` is the one being added. */
function withReferences(app: FastifyInstance, schema: TSchema, own?: string): object {
  const text = JSON.stringify(schema, (_key, part: TSchema) => {
    const $id = NAME_OF_TEXT.get(JSON.stringify(part));
    if ($id === undefined || $id === own) return part;
    if (!app.getSchema($id)) app.addSchema({ $id, ...withReferences(app, part, $id) });
    return { $ref: `${$id}#` };
  });
  return JSON.parse(text) as object;
}
