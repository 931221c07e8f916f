// Takes a fresh clone to where it can run proofs and tests. Each step does nothing if it is already done.
import "../bin/node-version.js";
import { dependenciesAreCurrent, installDependencies } from "./dependencies.js";

if (!dependenciesAreCurrent()) installDependencies();
await import("./build.js");

const { messageOf } = await import("@laneproof/core");
const { ensureBrowser } = await import("@laneproof/host");
try {
  ensureBrowser();
} catch (error) {
  process.stderr.write(`laneproof: ${messageOf(error)}\n`);
  process.exit(1);
}
