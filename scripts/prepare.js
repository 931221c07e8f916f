// npm runs this after an install, before a pack, for an install from git, and before every `npx laneproof`
// in the checkout. It writes nothing to standard output, which may be a protocol or JSON.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installDependencies } from "./dependencies.js";
import { root } from "./tool.js";

const built = existsSync(join(root, "dist/cli/index.js"));
const installed = existsSync(join(root, "node_modules/turbo"));

// npx runs the last build, so that it starts quickly and many can start at once.
if (!(process.env.npm_command === "exec" && built && installed)) {
  if (!installed) installDependencies();
  await import("./build.js");
}
