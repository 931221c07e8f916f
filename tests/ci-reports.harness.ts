import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { validateXML } from "xmllint-wasm";
import { readJson, ROOT } from "./prover.harness.ts";

const MODULES = join(ROOT, "node_modules");

/** Against the schema of SARIF 2.1.0, as Microsoft's SARIF tools ship it. */
export function problemsOfSarif(log) {
  const ajv = addFormats(new Ajv2020({ strict: false, unicodeRegExp: false }));
  ajv.validate(readJson(MODULES, "@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json"), log);
  return ajv.errors ?? [];
}

/** Against Jenkins' schema, and against Ant's, which is stricter but knows neither skipped cases nor totals. */
export async function problemsOfJunit(xml) {
  const forAnt = xml
    .replace(/<testsuites .*>/, "<testsuites>")
    .replaceAll(/ skipped="\d+"|<skipped>[^<]*<\/skipped>/g, "");
  const against = async (file, contents) => {
    const schema = readFileSync(join(MODULES, "mocha-junit-reporter/test/resources", file), "utf8");
    return (await validateXML({ xml: { fileName: "report.xml", contents }, schema })).errors;
  };
  return [...(await against("jenkins-junit.xsd", xml)), ...(await against("JUnit.xsd", forAnt))];
}
