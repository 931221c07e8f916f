import fc from "fast-check";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findBrowser } from "../../browser/find.ts";
import { siteKeys } from "../door.harness.ts";
import { spkiHashOf } from "../identity.ts";
import { type Answer, answers, http1Of, http2Of, WAYS } from "./answers.harness.ts";
import { hasNoStatus, withoutListed } from "./listed.harness.ts";
import { observe } from "./observe.harness.ts";
import { startServers } from "./servers.harness.ts";

/** A bare Chromium and a lane, each with a page on each server. `load` gives what both observe of an answer. */
async function sideBySide(world) {
  const { origins, pathFor } = await startServers();
  const [browser, lane] = await Promise.all([
    chromium.launch({
      executablePath: findBrowser(),
      args: [
        `--ignore-certificate-errors-spki-list=${spkiHashOf(siteKeys.cert)}`,
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    }),
    world.drive({ allow: Object.values(origins), ttlMs: 3_600_000, effects: "allow" }),
  ]);
  onTestFinished(() => browser.close());
  const sides = await Promise.all(
    [await browser.newContext(), lane.context].map(async (context) => {
      const pages = {};
      for (const [via, origin] of Object.entries(origins))
        await (pages[via] = await context.newPage()).goto(origin);
      // A method that only HTTP/2 can bring to the door keeps the browser on it, as for a server's first answer.
      expect(await pages.first.evaluate(async () => (await fetch("/", { method: "ODD" })).status)).toBe(200);
      return pages;
    }),
  );
  return async (answer: Answer) => {
    const asked = { path: pathFor(answer), use: answer.use };
    const [bare, inLane] = await Promise.all(
      sides.map((pages) => pages[answer.via].evaluate(observe, asked)),
    );
    return { bare, inLane };
  };
}

/** Fails with the smallest answer that differs. Otherwise it counts what became of the answers in the bare browser. */
export async function compareAnswers(world, seed: number, numRuns: number, examples: Answer[] = []) {
  const load = await sideBySide(world);
  const tally = {
    answers: 0,
    refused: 0,
    broken: 0,
    redirected: 0,
    fromCache: 0,
    cookieSet: 0,
    scriptRan: 0,
    scriptBlocked: 0,
  };
  const compare = async (answer: Answer) => {
    const { bare, inLane } = await load(answer);
    const sent = JSON.stringify(answer.via === "h2" ? http2Of(answer) : http1Of(answer)).slice(0, 1000);
    if (hasNoStatus(answer)) expect(["network error", "no page"], sent).toContain(inLane[0]);
    else expect(withoutListed(inLane, answer), sent).toEqual(withoutListed(bare, answer));

    const [first, again, cookies] = bare.map((seen) => JSON.stringify(seen));
    const shown = answer.use === "frame" ? first : "";
    const found = {
      answers: true,
      refused: first === '"network error"',
      broken: first.includes('"broken"'),
      redirected: first.includes("landed with"),
      fromCache: again.includes("<p id"),
      cookieSet: !cookies.includes("undefined"),
      scriptRan: shown.includes("café ran"),
      scriptBlocked: shown.endsWith('café"'),
    };
    for (const [kind, isSo] of Object.entries(found)) tally[kind] += Number(isSo);
  };
  // Each server has its own page and connections, so all four go at once.
  await Promise.all(
    WAYS.map((via, at) =>
      fc.assert(
        fc.asyncProperty(
          answers.filter((answer) => answer.via === via),
          compare,
        ),
        {
          seed: seed + at,
          numRuns: Math.ceil(numRuns / WAYS.length),
          timeout: 60_000,
          examples: examples.map((example): [Answer] => [{ ...example, via }]),
        },
      ),
    ),
  );
  return tally;
}
