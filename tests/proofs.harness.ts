import { homedir } from "node:os";
import { judge, loadCatalogue } from "@laneproof/verify";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { readJson, ROOT } from "./prover.harness.ts";

const catalogue = loadCatalogue();

/** The tests that every proof of a suite must pass, once the suite has been run into the folder `run`. */
export function describeProofs(suite, run, ids = catalogue.suites.get(suite)!.scenarios) {
  describe.each(ids)("the proof of %s", (id) => {
    const read = () => readJson(run, `${id}-proof.json`);
    const claimed = catalogue.scenarios.get(id)!;
    const isCounted = (check) => check.required && !claimed.scenario.observedOnly?.includes(check.id);

    test("passes, and fits the published schema", () => {
      expect(read().verdict, read().reason).toBe("pass");
      const validate = new Ajv2020().compile(readJson(ROOT, "schemas/proof.v1.schema.json"));
      expect(validate(read()), JSON.stringify(validate.errors)).toBe(true);
    });

    test("fails on its control's evidence, in sentences that point at that evidence", () => {
      const [attempt] = read().attempts;
      const attempts = attempt.controls.map((control) => ({ ...attempt, ...control }));
      const { verdict, checks } = judge(claimed, attempts, attempts.length);
      expect(verdict).toBe("fail");
      for (const { result, finding, evidence } of checks.filter(isCounted)) {
        expect([result, finding]).toEqual(["broken", expect.stringMatching(/^\S.* .*\.$/)]);
        expect(
          evidence[0]!
            .split("/")
            .slice(1)
            .reduce((value, part) => value[part], { attempts }),
        ).toBeDefined();
      }
    });

    test("does not pass on empty evidence", () => {
      const [attempt] = read().attempts;
      const evidence = { ...attempt.evidence, receiver: [], observations: [], history: [] };
      const { checks } = judge(claimed, [{ ...attempt, evidence }], 1);
      expect(checks.filter(({ result }) => ["holds", "observed"].includes(result))).toEqual([]);
    });

    test("says what each site is, and cites the journal wherever the receiver is the witness", () => {
      const { attempts, checks } = read();
      for (const { evidence } of [attempts[0], ...attempts[0].controls]) {
        const described = new Set(evidence.sites.map(({ name }) => name));
        expect(evidence.receiver.filter(({ site }) => !described.has(site)).slice(0, 1)).toEqual([]);
      }
      const uncited = checks
        .filter(({ witness, result }) => witness === "receiver" && result === "holds")
        .filter(({ evidence }) => !evidence.some((pointer) => pointer.includes("/receiver/")));
      expect(uncited).toEqual([]);
    });

    test("holds no token, key or home path", () => {
      const text = JSON.stringify(read());
      expect(text).not.toContain(`${homedir()}/`);
      expect(text).not.toMatch(/"token"|Bearer |PRIVATE KEY|ws:\/\/127\.0\.0\.1:\d+\/\w/);
    });
  });
}
