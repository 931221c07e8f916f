import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { LaneproofError, MOST_SECRET_CHARACTERS } from "@laneproof/core";

/** Asks at a terminal without showing what is typed, or reads standard input without its last line break. */
export function readSecretValue(prompt: string): Promise<string> {
  return process.stdin.isTTY ? typed(prompt) : piped();
}

function typed(prompt: string): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  process.stderr.write(prompt);
  return new Promise((resolve, reject) => {
    lines.once("line", (line) => {
      resolve(line);
      lines.close();
    });
    lines.once("close", () => {
      process.stderr.write("\n");
      reject(new LaneproofError("INVALID", "Nothing was typed, so no secret was added."));
    });
  });
}

async function piped(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 4 * MOST_SECRET_CHARACTERS)
      throw new LaneproofError("INVALID", `A secret has at most ${MOST_SECRET_CHARACTERS} characters.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r?\n$/, "");
  } catch {
    throw new LaneproofError("INVALID", "Standard input is not UTF-8 text. Convert it, or type the secret.");
  }
}
