import { runProgram } from "./program/program.ts";

// A reader that has gone away, as `head` does, must neither crash a run nor change its exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

await runProgram(process.argv.slice(2));
