import { type Static, type TSchema, Type } from "typebox";
import { CapabilitySchema } from "../format/driver-protocol.ts";
import { GateRulesSchema } from "../format/gate-rules.ts";
import { IdSchema } from "../format/scenario.ts";

export const CONFIG_FILE = "laneproof.config.json";
export const CONFIG_FORMAT = "laneproof/config/v1";
export const DEFAULT_OUT = "artifacts/laneproof";

const closed = { additionalProperties: false };
const Path = Type.String({ pattern: "\\S", description: "A path, from the folder of this file." });

function list<Item extends TSchema>(item: Item, description: string): Type.TOptional<Type.TArray<Item>> {
  return Type.Optional(Type.Array(item, { description, maxItems: 200 }));
}

const capabilities = Type.Optional(
  Type.Array(CapabilitySchema, {
    minItems: 1,
    description: 'What the host must go on offering, like ["sessions", "leases"]. Default: ["sessions"].',
  }),
);

const DriverSchema = Type.Object(
  {
    command: Type.String({ pattern: "\\S", description: "A shell command, run in the folder of this file." }),
    capabilities,
  },
  closed,
);

const PolicySchema = Type.Object(
  { file: Path, expectations: list(Path, "Files that say what this policy must allow and forbid.") },
  closed,
);

const TestsSchema = Type.Object(
  {
    config: Type.String({ ...Path, description: "A Playwright configuration that has laneproof/reporter." }),
    proofs: list(IdSchema, "The ids of the proofs that must be there."),
  },
  closed,
);

/** The gate's other fields say what must be proved, and here the subjects say that. */
const {
  $schema: _hint,
  format: _format,
  subjects: _subjects,
  suites: _suites,
  scenarios: _scenarios,
  target: _target,
  policy: _policy,
  ...gateFields
} = GateRulesSchema.properties;

export const ConfigSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal(CONFIG_FORMAT),
    drivers: list(DriverSchema, "Agent hosts, each proved with the suite conformance@1."),
    adapters: list(Type.Object({ file: Path, capabilities }, closed), "The same, as JavaScript adapters."),
    mcp: list(Path, "MCP configurations."),
    declarations: list(Path, "Declarations of lanes."),
    policies: list(PolicySchema, "Policies, each with its expectations."),
    tests: list(TestsSchema, "Your own Playwright tests."),
    suites: list(Type.String(), 'Suites that test only laneproof itself, like ["core@2"].'),
    out: Type.Optional(Type.String({ ...Path, description: `Where the runs go. Default: ${DEFAULT_OUT}.` })),
    gate: Type.Optional(Type.Object(gateFields, { ...closed, description: "The gate's rules." })),
  },
  closed,
);

export type Config = Static<typeof ConfigSchema>;
