import { EnvelopeSchema, StatementSchema } from "./manifest.ts";
import { ProofSchema } from "./proof.ts";
import { ScenarioSchema, SuiteSchema } from "./scenario.ts";

const SCHEMAS = {
  "proof.v1": ProofSchema,
  "scenario.v1": ScenarioSchema,
  "suite.v1": SuiteSchema,
  "manifest.v1": EnvelopeSchema,
  "statement.v1": StatementSchema,
};

/** The text of each file in `schemas/`, by its name. */
export function publishedSchemas(): [file: string, text: string][] {
  return Object.entries(SCHEMAS).map(([name, schema]) => {
    const head = { $schema: "https://json-schema.org/draft/2020-12/schema", title: `laneproof ${name}` };
    return [`${name}.schema.json`, `${JSON.stringify(Object.assign(head, schema), null, 2)}\n`];
  });
}
