// What Stryker loads: the test runner, and the rule that leaves schema declarations out.
import { InProcessRunner } from "./runner.js";

const schemas = {
  shouldIgnore: ({ node }) =>
    node.type === "CallExpression" && node.callee.object?.name === "Type"
      ? "It declares a schema."
      : undefined,
};

export const strykerPlugins = [
  { kind: "TestRunner", name: "in-process", injectableClass: InProcessRunner },
  { kind: "Ignore", name: "schemas", value: schemas },
];
