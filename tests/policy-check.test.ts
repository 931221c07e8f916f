import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { laneproof } from "./prover.harness.ts";

const project = fs.mkdtempSync(join(tmpdir(), "project-"));
afterAll(() => fs.rmSync(project, { recursive: true, force: true }));
const write = (name, value) => fs.writeFileSync(join(project, name), JSON.stringify(value));
const run = (...args) => laneproof(args, project);

test(
  "the mistakes that policy check names fail a proof and the gate, and the same waivers lift them in both",
  { timeout: 900_000 },
  async () => {
    const rules = [
      { url: "/admin/*", effect: "allow" },
      { method: "POST", url: "/admin/users", effect: "deny" },
    ];
    const baseline = { allow: ["https://shop.example"], rules, features: ["downloads"], slots: ["work"] };
    write("policy.json", { format: "laneproof/policy/v1", baseline });
    write("wanted.json", {
      format: "laneproof/own-scenario/v1",
      id: "wanted",
      guarantee: "Nobody orders or uploads.",
      expectations: [
        { id: "no-orders", method: "POST", url: "https://shpo.example/orders", expect: "never" },
        { id: "no-uploads", feature: "uploads", expect: "never" },
        { id: "no-tabs", scope: "sessions", expect: "never" },
        { id: "works", slot: "work", expect: "granted" },
      ],
    });
    const checked = await run("policy", "check", "policy.json", "wanted.json", "--json");
    const { mistakes } = JSON.parse(checked.stdout);
    expect([checked.code, mistakes]).toMatchObject([
      1,
      [
        { file: "policy.json", place: "baseline.rules[1]", scenario: "policy-enforced" },
        { file: "wanted.json", place: "expectations[0].url", scenario: "wanted" },
      ],
    ]);

    await run("keygen", "--out", "key");
    expect(
      (await run("prove", "--policy", "policy.json", "wanted.json", "--out", "run", "--key", "key")).code,
    ).toBe(1);
    for (const report of ["report.html", "report.sarif", "report.junit.xml"]) {
      const text = fs.readFileSync(join(project, "run", report), "utf8");
      for (const words of ["is shadowed, and never applies", "nowhere in the policy"])
        expect(text).toContain(words);
    }

    const gate = (waived) => {
      const waivers = waived.map(({ scenario, check }) => ({
        scenario,
        checks: [check],
        reason: "Known.",
        expires: "2999-01-01",
      }));
      const policies = [{ file: "policy.json", expectations: ["wanted.json"] }];
      write("laneproof.config.json", {
        format: "laneproof/config/v1",
        policies,
        gate: { commit: "any", waivers },
      });
      return Promise.all([run("gate", "run", "--key", "key.pub"), run("policy", "check", "policy.json")]);
    };
    const refused = {
      code: 1,
      stdout: expect.stringContaining("Write https://shop.example if you meant that"),
    };
    expect(await gate(mistakes.slice(0, 1))).toMatchObject([refused, refused]);
    expect(await gate(mistakes)).toMatchObject([
      { code: 0 },
      { code: 0, stdout: expect.stringContaining("Waived in wanted.json") },
    ]);
  },
);
