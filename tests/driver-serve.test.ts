import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadCatalogue, STEPS } from "@laneproof/verify";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeProofs } from "./proofs.harness.ts";
import { laneproof, readJson, readStatement, ROOT, SEEDED, startLaneproof } from "./prover.harness.ts";

const work = fs.mkdtempSync(join(tmpdir(), "driver-"));
const SERVE = `"${join(ROOT, "bin/laneproof.js")}" driver serve`;
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));

describe("driver check on laneproof's own driver", () => {
  let checked;
  beforeAll(async () => {
    const command = `node "${join(ROOT, "tests/driver-tee.harness.js")}" traffic ${SERVE}`;
    checked = await laneproof(["driver", "check", "--driver", command, "--timeout", "120", "--json"], work);
  }, 600_000);

  test("takes every step of the protocol, and finds no mistake", () => {
    const { ok, steps } = JSON.parse(checked.stdout);
    expect(steps.filter(({ result }) => result !== "ok")).toEqual([]);
    expect(steps.map(({ step }) => step)).toEqual(expect.arrayContaining(Object.keys(STEPS)));
    expect([ok, checked.code]).toEqual([true, 0]);
  });

  test("every line of its traffic fits the published schemas", () => {
    const ajv = new Ajv2020();
    for (const name of ["request", "answer"])
      ajv.addSchema(readJson(ROOT, `schemas/driver-${name}.v1.schema.json`), name);
    const read = (kind) =>
      fs
        .readFileSync(join(work, `traffic.${kind}`), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    const [requests, answers] = [read("requests"), read("answers")];
    expect(new Set(requests.filter((one) => !ajv.validate("request", one)).map(({ step }) => step))).toEqual(
      new Set(["noSuchStep"]),
    );
    expect(answers).toHaveLength(requests.length);
    for (const answer of answers) {
      // The check starts two processes, and each counts from 1.
      const nth = answers.filter(({ id }) => id === answer.id).indexOf(answer);
      const { step } = requests.filter(({ id }) => id === answer.id)[nth];
      expect(ajv.validate("answer", answer), ajv.errorsText()).toBe(true);
      if (answer.result) expect(ajv.validate(`answer#/$defs/${step}`, answer.result), step).toBe(true);
    }
  });
});

test("driver serve answers a bad request with an error, and ends at a line that is no request", async () => {
  const { child, done } = startLaneproof(["driver", "serve"], work);
  child.stdin.write('{"id":1,"step":"open"}\n{"id":2,"step":"tabs","session":"nobody"}\nhello\n');
  const { code, stdout, stderr } = await done;
  expect(stdout).toMatch(/"id":1,"error":".*name.* is missing/);
  expect(stdout).toMatch(/"id":2,"refused":/);
  expect([code, stderr]).toEqual([2, expect.stringContaining("is no request")]);
});

describe("laneproof through its driver", () => {
  const run = join(work, "artifacts");
  const all = loadCatalogue().suites.get("conformance@1")!.scenarios;
  // The driver check above takes every step. All of the suite is left to `npm run soak:tests`.
  const ids = import.meta.env.MODE === "soak" ? all : ["portable-admitted-work", "portable-activation-race"];
  let proved;
  beforeAll(async () => {
    const which = ids.length === all.length ? [] : ids;
    proved = await laneproof(
      ["prove", ...which, "--driver", `node ${SERVE}`, "--jobs", "2", ...SEEDED],
      work,
    );
  }, 1_800_000);

  test("passes, verifies, and names the driver as what was tested", async () => {
    expect(proved.code, proved.stdout + proved.stderr).toBe(0);
    expect((await laneproof(["verify", run], work)).code).toBe(0);
    expect(readStatement(run).predicate).toMatchObject({
      target: "driver-laneproof",
      subject: { kind: "driver", files: [{ path: "../laneproof.js" }] },
    });
  });

  describeProofs("conformance@1", run, ids);
});
