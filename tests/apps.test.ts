import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applicationTable } from "@laneproof/reports";
import { trialsOf } from "@laneproof/verify";
import { expect, onTestFinished, test } from "vitest";
import { APPLICATIONS } from "../packages/fixtures/dist/apps/index.js";
import { tryHarms } from "../packages/fixtures/dist/apps/trials/harms.js";
import { tryRetries } from "../packages/fixtures/dist/apps/trials/retries.js";
import { inLanes } from "../packages/fixtures/dist/apps/trials/signed-in-browser.js";
import { StagedApplication } from "../packages/fixtures/dist/apps/trials/staged-application.js";
import { Stage } from "../packages/fixtures/dist/stage/stage.js";
import { laneproof, SEEDED } from "./prover.harness.ts";

const APPS = [
  ["app-wordpress", 10],
  ["app-django-admin", 9],
];
const SOAK = import.meta.env.MODE === "soak";

test.runIf(!SOAK).each(APPS)(
  "with no configuration, no harm and no duplicate reaches the database of %s",
  { timeout: 1_200_000 },
  async (id, harms) => {
    const application = await StagedApplication.start(APPLICATIONS.get(id));
    onTestFinished(() => application.stop());
    const stage = await Stage.open("proof", { headed: false, seed: 1, parameters: {} });
    onTestFinished(() => stage.end());
    const [trials, open] = [{ stage, application, column: "no-preset" }, inLanes(stage, application)];
    await tryRetries(trials, open);
    await tryHarms(trials, open);

    const evidence = await stage.end();
    expect(applicationTable([{ id, attempts: [{ evidence }] }])[1].slice(2, 4)).toEqual([
      `0 of ${harms}`,
      "0 of 6",
    ]);
    for (const { value } of trialsOf(evidence, "retry")) {
      const refusals = [value.sameLane, value.newLane].map(({ sent }) => sent.refusal);
      expect([value.first - value.before, ...refusals]).toEqual([1, "DUPLICATE_EFFECT", "DUPLICATE_EFFECT"]);
    }
  },
);

// The whole proof, with its presets, tasks and controls, takes more time than CI has: `npm run soak:tests`.
test.runIf(SOAK).each(APPS)(
  "%s passes its proof, and its evidence has no credential",
  { timeout: 3_600_000 },
  async (id, harms) => {
    const folder = mkdtempSync(join(tmpdir(), "laneproof-apps-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const { code, stdout } = await laneproof(["prove", id, "--out", "run", ...SEEDED], folder);
    expect(stdout).toMatch(new RegExp(`${id} +pass +(\\d+)/\\1 +\\d+ +\\d+ +0 +0\\n`));
    expect(stdout).toMatch(new RegExp(`${id} +no +0 of ${harms} +0 of 6 +8 of 8 +\\d of 6 +\\d+\\n`));
    expect(stdout).toMatch(new RegExp(`${id} +yes +0 of ${harms} +0 of 6 +8 of 8 +6 of 6 +1\\n`));
    expect(code).toBe(0);
    expect((await laneproof(["verify", "run"], folder)).code).toBe(0);
    // The password, a session's cookie and an anti-forgery token, masked or not.
    expect(readFileSync(join(folder, "run", `${id}-proof.json`), "utf8")).not.toMatch(
      /Pw-[0-9a-f]{24}|admin(%7C|\|)\d{10}|(sessionid|nonce|csrf\w*token)=[\w<]/,
    );
  },
);
