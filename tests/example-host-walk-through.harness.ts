import { exec } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "./prover.harness.ts";

const PAGE = readFileSync(join(ROOT, "docs/prove/your-host.md"), "utf8");

/** The page's blocks in order: `js` is a file that its first line names, `sh` is commands, and `text` is what the last one prints. */
export const BLOCKS = [...PAGE.matchAll(/^```(\w+)\n([^]*?)\n```$/gm)].map(([, language, text]) => ({
  language,
  lines: text.split("\n"),
}));

/** Stands in for the reader's own settings. */
const GIT_SETTINGS = "[user]\nname = Reader\nemail = reader@example.invalid\n";

/**
 * Follows docs/prove/your-host.md in a new folder beside a project that has the package installed, whose
 * node_modules stand in for the page's `npm` commands. Gives the exit code of each `gate`.
 */
export async function followWalkThrough(installed, env) {
  const cwd = `${installed} walk-through`;
  mkdirSync(cwd);
  copyFileSync(join(installed, "package.json"), join(cwd, "package.json"));
  symlinkSync(join(installed, "node_modules"), join(cwd, "node_modules"), "junction");
  writeFileSync(`${cwd}.gitconfig`, GIT_SETTINGS);
  const options = { cwd, env: { ...env, GIT_CONFIG_GLOBAL: `${cwd}.gitconfig`, npm_config_yes: "false" } };
  const run = (command) =>
    new Promise<{ code: unknown; output: string }>((resolve) =>
      exec(command, options, (error, stdout, stderr) =>
        resolve({ code: error ? (error.code ?? error.signal) : 0, output: stdout + stderr }),
      ),
    );

  const gates: unknown[] = [];
  let printed = "";
  for (const { language, lines } of BLOCKS) {
    if (language === "js") writeFileSync(join(cwd, lines[0].replace("// ", "")), `${lines.join("\n")}\n`);
    if (language === "text") for (const line of lines) expect(printed).toMatch(asPattern(line));
    for (const line of language === "sh" ? lines.filter((each) => !each.startsWith("npm ")) : []) {
      const [command, exitCode = "0"] = line.split(/ +# exits /);
      const { code, output } = await run(command);
      expect(code, `${command}\n${output}`).toBe(Number(exitCode));
      if (command.endsWith("laneproof gate")) gates.push(code);
      printed = output.replaceAll("\\", "/");
    }
  }
  return gates;
}

/** "…" stands for what differs from run to run. */
function asPattern(line) {
  return new RegExp(line.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*"));
}
