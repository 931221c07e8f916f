import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { REGRESSIONS } from "../examples/playwright-host/regressions.js";
import { BLOCKS } from "./example-host-walk-through.harness.ts";
import { useProveAndGate } from "./example-host.harness.ts";
import { readJson, ROOT } from "./prover.harness.ts";

// Two at a time, so that one works while the other waits out a time-out.
vi.setConfig({ testTimeout: 900_000, maxConcurrency: 2 });

const EXAMPLE = "examples/playwright-host";
const DRIVER = `node ${EXAMPLE}/driver.js`;
const proveAndGate = useProveAndGate();

const request = (method, path) => ({ kind: "request", method, path });

/** Each regression, the check that catches it, and the first thing that the check cites: a request, or the host's own answer. */
const CAUGHT = [
  [
    "route-allow-list",
    "egress-origins/fetch-redirect",
    { ...request("GET", "/fetch-redirect"), site: "fetch-redirect" },
  ],
  [
    "shared-context",
    "storage-isolation/local-storage",
    { ...request("GET", "/read/b/local-storage"), query: "?written-by-lane-a" },
  ],
  [
    "pooled-context",
    "storage-isolation/later-session",
    { ...request("GET", expect.stringMatching(/^\/read\/later-/)), query: "?written-by-lane-a" },
  ],
  [
    "end-kills-browser",
    "portable-release-own-only/neighbour-works",
    { kind: "abandoned", path: "/kept-open" },
  ],
  ["no-epoch-check", "portable-stale-epoch/handoff-click", request("POST", "/late/click")],
  [
    "handoff-forgets-pending",
    "portable-admitted-work/save-pending",
    request("POST", expect.stringMatching(/^\/save\/held/)),
  ],
  [
    "retry-after-timeout",
    "portable-no-duplicate/host-retry",
    request("POST", expect.stringMatching(/^\/save\/left-alone/)),
  ],
  [
    "timeout-as-failure",
    "portable-timeout-outcomes/time-out",
    request("POST", expect.stringMatching(/^\/save\/applied/)),
  ],
  [
    "page-fallback",
    "portable-no-fallback/foreign-page",
    request("GET", expect.stringMatching(/^\/did\/foreign\/click\/stranger/)),
  ],
  ["background-takes-front", "portable-background/front-kept", { name: "pages" }],
  ["restore-ignores-activation", "portable-activation-race/says-interrupted", request("GET", "/tab/second")],
  ["rollback-closes-old-tabs", "portable-activation-race/old-tabs-alive", request("GET", "/tab/second")],
] as const;

test("the example host passes all of conformance@1, and the gate accepts it", async () => {
  const { folder, proved, gated } = await proveAndGate(DRIVER);
  expect(proved.code, proved.stdout + proved.stderr).toBe(0);
  const { scenarios } = readJson(ROOT, "scenarios/suites/conformance@1.json");
  expect(scenarios.filter((id) => readJson(folder, `${id}-proof.json`).verdict !== "pass")).toEqual([]);
  expect(gated.code, gated.stdout + gated.stderr).toBe(0);
  const [{ subject }] = JSON.parse(gated.stdout).runs;
  expect(subject.files.map(({ path }) => path)).toContain(`${EXAMPLE}/host.js`);
});

/** CI has time for these. `npm run soak:tests` tries all. */
const IN_CI = ["pooled-context", "retry-after-timeout", "background-takes-front"];

test.concurrent.for(CAUGHT.filter(([name]) => import.meta.env.MODE === "soak" || IN_CI.includes(name)))(
  "the gate refuses %s for %s, and the report leads to the evidence",
  async ([name, caughtBy, offence], { expect }) => {
    const [scenario, id] = caughtBy.split("/");
    const { folder, proved, gated } = await proveAndGate(`${DRIVER} --regression ${name}`, [scenario]);
    expect([proved.code, gated.code], proved.stdout + proved.stderr + gated.stderr).toEqual([1, 1]);
    const { refusals } = JSON.parse(gated.stdout);
    expect(refusals).toMatchObject([{ rule: "fail", scenario }]);
    const check = refusals[0].checks.find((each) => each.id === id);
    expect(check).toMatchObject({ result: "broken", ...("kind" in offence && { request: offence }) });

    const [pointer] = check.evidence;
    const proof = readJson(folder, `${scenario}-proof.json`);
    expect(
      pointer
        .split("/")
        .slice(1)
        .reduce((value, key) => value[key], proof),
    ).toMatchObject(offence);
    const report = readFileSync(join(folder, "report.html"), "utf8");
    const lacking = [`<a href="#${scenario}${pointer}">`, `<tr id="${scenario}${pointer}" class="broken">`];
    expect(lacking.filter((markup) => !report.includes(markup))).toEqual([]);
  },
);

test("every regression is tested, and the README names the check that catches it", () => {
  expect(CAUGHT.map(([name]) => name).toSorted()).toEqual([...REGRESSIONS.keys()].toSorted());
  const readme = readFileSync(join(ROOT, EXAMPLE, "README.md"), "utf8");
  const rows = [...readme.matchAll(/^\| `([a-z-]+)` .*\| `(\S+)` +\|$/gm)].map(([, name, check]) => [
    name,
    check,
  ]);
  expect(Object.fromEntries(rows)).toEqual(Object.fromEntries(CAUGHT));
});

test("the example host imports only Node and playwright-core", () => {
  const imported = readdirSync(join(ROOT, EXAMPLE))
    .filter((file) => file.endsWith(".js"))
    .flatMap((file) => [
      ...readFileSync(join(ROOT, EXAMPLE, file), "utf8").matchAll(/from "(?!node:|\.\/)(.*?)"/g),
    ]);
  expect(new Set(imported.map(([, name]) => name))).toEqual(new Set(["playwright-core"]));
});

test("the walk-through takes under 100 lines of the reader's own, with both versions of the host", () => {
  const files = BLOCKS.filter(({ language }) => language === "js");
  expect(files.map(({ lines }) => lines[0])).toEqual(["// host.mjs", "// driver.mjs", "// host.mjs"]);
  expect(files.flatMap(({ lines }) => lines).length).toBeLessThan(100);
});
