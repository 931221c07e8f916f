import { compileSuite } from "./suite.js";

/** Stryker's instrumented code reads the active mutant here, and counts here what it has run. */
const stryker = (globalThis.__stryker__ ??= {});

const PASSED = 0;
const FAILED = 1;

/**
 * @param {import("./suite.js").Test} test
 * @returns {Promise<string | undefined>}
 */
async function failureOf(test) {
  try {
    await test.run();
    return undefined;
  } catch (error) {
    return String(error).slice(0, 200);
  }
}

/**
 * A Stryker test runner. The one for Vitest starts a worker and loads every library again for each mutant,
 * which takes far longer than these tests do.
 */
export class InProcessRunner {
  #load = compileSuite();
  /** The tests, as loaded with no mutant active. */
  #tests = [];
  /** By test, how long it last took to pass. The quickest run first, so few mutants get as far as a property test. */
  #durations = new Map();

  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    this.#tests = this.#load();
  }

  async dryRun() {
    const tests = [];
    for (const test of this.#tests) {
      stryker.currentTestId = test.id;
      const failureMessage = await this.#timed(test);
      const { id, name, fileName } = test;
      const status = failureMessage === undefined ? PASSED : FAILED;
      tests.push({ id, name, fileName, status, failureMessage, timeSpentMs: this.#durations.get(id) ?? 0 });
    }
    stryker.currentTestId = undefined;
    return { status: "complete", tests, mutantCoverage: stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant, mutantActivation, testFilter, hitLimit }) {
    Object.assign(stryker, { activeMutant: activeMutant.id, hitCount: 0, hitLimit });
    const { killer, ...result } = await this.#judge(mutantActivation === "static", testFilter);
    const loops = stryker.hitCount > hitLimit;
    Object.assign(stryker, { activeMutant: undefined, hitCount: undefined, hitLimit: undefined });
    if (loops) return { status: "timeout", reason: "It ran 100 times as often as the code it replaces." };

    // Mutants share this process, so a failure counts only if the test still passes without the mutant.
    const unrelated = killer && (await failureOf(this.#tests[killer.id]));
    return unrelated
      ? { status: "error", errorMessage: `"${killer.name}" fails anyway: ${unrelated}` }
      : result;
  }

  async #judge(runsOnLoading, ids) {
    let tests;
    try {
      tests = runsOnLoading ? this.#load() : ids.flatMap((id) => this.#tests[id] ?? []);
    } catch (error) {
      return { status: "killed", killedBy: [], failureMessage: String(error), nrOfTests: 0 };
    }
    const durationOf = ({ id }) => this.#durations.get(id) ?? 0;
    for (const [at, test] of tests.toSorted((a, b) => durationOf(a) - durationOf(b)).entries()) {
      const failureMessage = await this.#timed(test);
      if (failureMessage !== undefined)
        return { status: "killed", killer: test, killedBy: [test.id], failureMessage, nrOfTests: at + 1 };
    }
    return { status: "survived", nrOfTests: tests.length };
  }

  async #timed(test) {
    const start = performance.now();
    const failure = await failureOf(test);
    if (failure === undefined) this.#durations.set(test.id, performance.now() - start);
    return failure;
  }
}
