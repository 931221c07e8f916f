import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readHostAddress } from "@laneproof/host";
import { isLocked } from "@laneproof/store";
import { expect, test, vi } from "vitest";
import { connect } from "../packages/host/src/host.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;

/** One life of an agent under `run`. Gives what its posts got, and what `run` said. */
async function runOnce(flags, posts) {
  const run = await world.waiting("--idle-ms", "100", ...flags);
  const { page } = await connect({ cdpUrl: run.cdpUrl });
  await page.goto(world.shop.url("/"));
  const got = [];
  for (const [url, body] of posts) {
    const send = async ([to, text]) => {
      const answer = await fetch(to, { method: "POST", body: new URLSearchParams(text) });
      await answer.text();
      return answer.headers.get("laneproof-code") ?? answer.status;
    };
    got.push(await page.evaluate(send, [url, body]));
  }
  return { got, finish: async () => (await run.finish()).stderr };
}
const hostGone = () => vi.waitUntil(() => !isLocked(join(world.state, "host.lock")), 60_000);

test("a restarted agent is refused its retry, until a person has reconciled it with no host running", async () => {
  const posts = [
    ["/pay", "to=Ann&card_number=S3CRET"],
    ["/ship", "to=Ann"],
    ["/mail", "to=Ann"],
  ];
  for (const [path] of posts) world.shop.route(path, () => new Response(null, { status: 502 }));
  await (await runOnce(["--effects", "allow"], posts)).finish();
  await hostGone();
  const again = await runOnce(["--effects", "allow"], [["/pay", "to=Anne"]]);
  await again.finish();
  await hostGone();
  expect([again.got, arrived("/pay")]).toEqual([["DUPLICATE_EFFECT"], 1]);

  const { stdout } = await world.cli("effects");
  expect(stdout).toMatch(/unknown +502 +POST \S+\/pay\n.*ran a script.*to="Ann" +card_number="\[masked\]"/s);
  const ids = JSON.parse((await world.cli("effects", "--json")).stdout).effects.map(({ id }) => id);
  const some = await world.cli("effects", "reconcile", ids[0], "effect-none", ids[1], "applied");
  expect([some.code, some.stdout.match(/is applied/g).length, some.stderr]).toEqual([
    1,
    2,
    expect.stringContaining("effect-none"),
  ]);
  expect((await world.cli("effects", "reconcile", "--all", "not-applied")).stdout).toContain(
    `${ids[2]}: POST`,
  );
  expect((await world.cli("effects")).stdout).toContain("Every effect is settled");
  expect((await world.cli("audit", "list")).stdout.match(/effect\.decided/g)).toHaveLength(3);
  expect(await readHostAddress(world.state)).toBeUndefined();
}, 300_000);

test("a host that dies while a page reads its answer leaves the change in doubt", async () => {
  const start = (controller) => controller.enqueue(Buffer.from("{"));
  world.shop.route("/slow", () => new Response(new ReadableStream({ start })));
  const first = runOnce(["--effects", "allow"], [["/slow", "n=1"]]).catch(() => undefined);
  await world.receiver.waitFor({ kind: "answered", path: "/slow" }, { timeoutMs: 100_000 });
  const operator = await world.operator();
  const [{ id }] = await operator.lanes();
  await expect.poll(() => operator.effects(id)).toMatchObject([{ state: "answered" }]);
  process.kill((await operator.facts()).pid, "SIGKILL");
  await Promise.all([first, hostGone()]);
  const again = await runOnce(["--effects", "allow"], [["/slow", "n=1"]]);
  await again.finish();
  expect([again.got, arrived("/slow")]).toEqual([["DUPLICATE_EFFECT"], 1]);
}, 300_000);

test("the closing hint names a preset and a rule before all effects, and what it names works", async () => {
  const posts = [
    ["/wp-admin/admin-ajax.php", "action=query-attachments"],
    ["/it's/7", "op=like&text=S3CRET"],
  ];
  const refused = await runOnce([], posts);
  const said = await refused.finish();
  expect(said).toMatch(/^(?!.*S3CRET).*--preset wordpress.*--rule '[^']*'\n.*--effects allow/s);

  const rule = /--rule '(.*)'/.exec(said)[1];
  const file = join(world.root, "our shop.json");
  const rules = [{ method: "POST", url: "/find", effect: "read" }];
  await writeFile(
    file,
    `\ufeff// Ours\r\n${JSON.stringify({ format: "laneproof/preset/v1", name: "shop", rules })}`,
  );
  const flags = ["--preset", "wordpress", "--rule", rule, "--preset", `${file}@/app`];
  const allowed = await runOnce(flags, [
    ...posts,
    ["/app/find", ""],
    ["/find", ""],
    ["/it's/7", "op=delete"],
  ]);
  await allowed.finish();
  expect([refused.got, allowed.got]).toEqual([
    Array(2).fill("EFFECT_DENIED"),
    [200, 200, 200, "EFFECT_DENIED", "EFFECT_DENIED"],
  ]);
}, 300_000);
