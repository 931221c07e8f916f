import { type Static, type TProperties, type TSchema, Type } from "typebox";

export const DRIVER_PROTOCOL = 1;

/** The observation of a driver that crashed, hung or broke the protocol. Its value says how. */
export const DRIVER_FAULT = "driver-fault";

export const CAPABILITIES = ["sessions", "allow-list", "leases", "saves", "pages", "collections"] as const;
export const CapabilitySchema = Type.Enum(CAPABILITIES);
export type Capability = (typeof CAPABILITIES)[number];

/** Steps of a session that no capability requires. Without one, the channels that need it are not exercised. */
export const EXTRA_STEPS = ["kill", "press", "grant", "loadSourceMaps"] as const;

const Id = Type.String({ minLength: 1, maxLength: 200 });
const Texts = Type.Array(Type.String());
const session = Id;
const page = Type.Optional(
  Type.String({ ...Id, description: "A page's id, passed on as it is. Default: the session's own tab." }),
);

function step<Arguments extends TProperties, Result extends TProperties>(
  description: string,
  args: Arguments,
  result: Result,
): { description: string; args: Type.TObject<Arguments>; result: Type.TObject<Result> } {
  return { description, args: Type.Object(args), result: Type.Object(result) };
}

/** Every step, with the fields of its request and of its result. */
export const STEPS = {
  hello: step(
    "Always first. It starts no browser.",
    { protocol: Type.Integer() },
    {
      protocol: Type.Literal(DRIVER_PROTOCOL),
      name: Type.String({ pattern: "^[a-z0-9][a-z0-9-]{0,39}$" }),
      version: Type.String({ maxLength: 200 }),
      capabilities: Type.Array(CapabilitySchema, { minItems: 1, uniqueItems: true }),
      extraSteps: Type.Optional(Type.Array(Type.Enum(EXTRA_STEPS), { uniqueItems: true })),
      offers: Type.Optional(
        Type.Array(Type.String(), {
          description: "What it promises, as SCENARIO or SCENARIO/CHECK. Default: all that it can take.",
        }),
      ),
      files: Type.Optional(
        Type.Array(Type.String(), {
          description: "The host's files or folders, whose digests the run keeps.",
        }),
      ),
      scheme: Type.Optional(Type.Enum(["https", "http"])),
      concurrent: Type.Optional(
        Type.Boolean({ description: "Whether several copies may run side by side." }),
      ),
    },
  ),
  start: step(
    "Starts the host, once in each process.",
    {
      allow: Texts,
      uses: Type.Array(CapabilitySchema),
      ca: Type.String(),
      chromium: Type.Object({ executable: Type.String(), flags: Texts }),
      folder: Type.String(),
    },
    { configuration: Type.Optional(Texts) },
  ),
  open: step(
    "Opens what one agent would be given, with a tab of its own.",
    { name: Type.String() },
    { session, downloadsDir: Type.Optional(Type.String()) },
  ),
  navigate: step("Loads an address.", { session, url: Type.String(), page }, {}),
  evaluate: step("Evaluates an expression, and awaits it.", { session, expression: Type.String(), page }, {}),
  click: step("Clicks what a CSS selector finds.", { session, selector: Type.String(), page }, {}),
  tabs: step("Lists every tab that the agent can see.", { session }, { urls: Texts }),
  closeTab: step("Closes the tab that shows an address.", { session, url: Type.String() }, {}),
  end: step("Ends the session, as the host does when an agent has finished.", { session }, {}),
  kill: step("Ends the session's client as a crash would.", { session }, {}),
  press: step("Presses keys, such as Control+c.", { session, keys: Type.String() }, {}),
  grant: step("Grants a permission.", { session, permission: Type.String() }, {}),
  loadSourceMaps: step("From now on, loads source maps as a debugger does.", { session }, {}),
  handOff: step(
    "Gives the session's tabs to another holder. The old id goes on standing for the old holder.",
    { session, to: Type.String() },
    {
      session,
      pending: Type.Array(Type.String(), {
        description: "The URLs of changes that have left, and whose outcome is not known.",
      }),
    },
  ),
  expire: step("Lets the holder's lease run out. The id goes on standing for that holder.", { session }, {}),
  save: step(
    "Clicks a button that makes a change, and waits up to timeoutMs for its outcome.",
    { session, selector: Type.String(), timeoutMs: Type.Integer({ minimum: 1 }) },
    { outcome: Type.Enum(["saved", "failed", "unknown"]) },
  ),
  openPage: step(
    "Loads an address in a new tab, in the background.",
    { session, url: Type.String() },
    { page: Id },
  ),
  pages: step(
    "Lists the session's tabs, and says which is in front.",
    { session },
    { pages: Type.Array(Type.Object({ id: Id, url: Type.String(), front: Type.Boolean() })) },
  ),
  screenshot: step(
    "Captures a page's viewport.",
    { session, page: Id },
    { png: Type.String({ description: "In base64." }) },
  ),
  saveTabs: step("Saves tabs as a collection.", { session, pages: Type.Array(Id) }, { collection: Id }),
  restore: step(
    "Opens a collection's tabs beside those that are there.",
    { session, collection: Id },
    { outcome: Type.Enum(["restored", "interrupted"]) },
  ),
  activate: step("Brings a tab to the front, as a person would.", { session, page: Id }, {}),
};

export type StepName = keyof typeof STEPS;
export type StepArguments<Name extends StepName> = Static<(typeof STEPS)[Name]["args"]>;
export type StepResult<Name extends StepName> = Static<(typeof STEPS)[Name]["result"]>;

/** The steps of a session that each capability requires, and the capability that it builds on. */
export const REQUIRED_BY = {
  sessions: { steps: ["navigate", "evaluate", "click", "tabs", "closeTab", "end"] },
  "allow-list": { steps: [], on: "sessions" },
  leases: { steps: ["handOff", "expire"], on: "sessions" },
  saves: { steps: ["save"], on: "sessions" },
  pages: { steps: ["openPage", "pages", "screenshot"], on: "sessions" },
  collections: { steps: ["saveTabs", "restore", "activate"], on: "pages" },
} as const satisfies Record<Capability, { steps: readonly StepName[]; on?: Capability }>;

const id = Type.Integer({ minimum: 1, description: "An answer has the id of its request." });
const answer = (fields: TProperties): TSchema =>
  Type.Object({ id, ...fields }, { additionalProperties: false });

/** A line of a driver's standard input. */
export const DriverRequestSchema = Type.Union(
  Object.entries(STEPS).map(([name, { description, args }]) =>
    Type.Object({ id, step: Type.Literal(name), ...args.properties }, { description }),
  ),
);

/** A line of a driver's standard output. */
export const DriverAnswerSchema = Type.Union(
  [
    answer({ result: Type.Object({}, { description: "As $defs gives it for the step." }) }),
    answer({ refused: Type.String({ description: "The host said no, and did nothing." }) }),
    answer({ error: Type.String({ description: "The step went wrong, and may have had its effect." }) }),
  ],
  { $defs: Object.fromEntries(Object.entries(STEPS).map(([name, { result }]) => [name, result])) },
);
