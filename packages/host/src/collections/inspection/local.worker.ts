import { parentPort } from "node:worker_threads";
import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface LocalQuestion {
  /** For each text, the ways in which it can be read. */
  readonly spellings: readonly (readonly string[])[];
  readonly patterns: readonly RegExp[];
}

// The filter-comments rule obeys "secretlint-disable" in the text, so a page's title could switch scanning off.
const config = {
  rules: rules
    .filter(({ meta }) => !meta.id.includes("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule })),
};

async function isClean(spellings: readonly string[], patterns: readonly RegExp[]): Promise<boolean> {
  if (spellings.some((text) => patterns.some((pattern) => pattern.test(text)))) return false;
  const source = {
    content: spellings.join("\n"),
    filePath: "text.txt",
    ext: ".txt",
    contentType: "text" as const,
  };
  return (
    (await lintSource({ source, options: { config, maskSecrets: true, noPhysicFilePath: true } })).messages
      .length === 0
  );
}

parentPort?.on("message", ({ spellings, patterns }: LocalQuestion) => {
  void Promise.all(spellings.map((one) => isClean(one, patterns))).then((verdicts) =>
    parentPort?.postMessage(verdicts),
  );
});
parentPort?.postMessage("ready");
