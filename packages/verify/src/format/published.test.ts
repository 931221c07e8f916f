import { PolicySchema, PresetSchema } from "@laneproof/core";
import { expect, test } from "vitest";
import { ConfigSchema } from "../project/config.ts";
import { DriverAnswerSchema, DriverRequestSchema } from "./driver-protocol.ts";
import { GateRulesSchema } from "./gate-rules.ts";
import { EnvelopeSchema, RecordsStatementSchema, StatementSchema } from "./manifest.ts";
import { OwnScenarioSchema } from "./own-scenario.ts";
import { ProofSchema } from "./proof.ts";
import { ScenarioSchema, SuiteSchema } from "./scenario.ts";

const SCHEMAS = {
  "proof.v1": ProofSchema,
  "scenario.v1": ScenarioSchema,
  "own-scenario.v1": OwnScenarioSchema,
  "policy.v1": PolicySchema,
  "preset.v1": PresetSchema,
  "suite.v1": SuiteSchema,
  "manifest.v1": EnvelopeSchema,
  "statement.v1": StatementSchema,
  "records-statement.v1": RecordsStatementSchema,
  "driver-request.v1": DriverRequestSchema,
  "driver-answer.v1": DriverAnswerSchema,
  "gate-rules.v1": GateRulesSchema,
  "config.v1": ConfigSchema,
};

// After a change to a format, `npx vitest run published --update` rewrites the files.
test.each(Object.entries(SCHEMAS))(
  "schemas/%s.schema.json is the schema that the code validates with",
  async (name, schema) => {
    const head = { $schema: "https://json-schema.org/draft/2020-12/schema", title: `laneproof ${name}` };
    const text = `${JSON.stringify(Object.assign(head, schema), null, 2)}\n`;
    await expect(text).toMatchFileSnapshot(`../../../../schemas/${name}.schema.json`);
  },
);
