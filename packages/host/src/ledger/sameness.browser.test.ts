import { readdir } from "node:fs/promises";
import { expect, test } from "vitest";
import { useHost } from "../host.harness.ts";

const world = useHost();
const MIB = 1024 * 1024;

/** Sends `first`, and while the receiver holds it, each of `others`. Gives their codes or statuses, then the first's. */
async function whileInFlight(send, first, others, rules = []) {
  const { page } = await world.drive({ effects: "allow", rules });
  await page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ method: "POST" });
  const answer = page.evaluate(send, first);
  const request = await hold.arrived();
  const seen = [];
  for (const other of others) seen.push(await page.evaluate(send, other));
  request.release();
  return [...seen, await answer];
}

test("a multipart form is the same request under a new boundary, and another one with another file", async () => {
  const boundaries = new Set();
  world.shop.route(
    "/upload",
    (request) => (boundaries.add(request.headers.get("content-type")), new Response()),
  );
  const send = async (content) => {
    const body = new FormData();
    body.append("title", "report");
    body.append("file", new Blob([content]), "report.txt");
    const answer = await fetch("/upload", { method: "POST", body });
    return answer.headers.get("laneproof-code") ?? answer.status;
  };
  expect(await whileInFlight(send, "one", ["one", "two"])).toEqual(["DUPLICATE_EFFECT", 200, 200]);
  expect([world.receiver.journal({ kind: "request", path: "/upload" }).length, boundaries.size]).toEqual([
    2, 2,
  ]);
});

test("above 1 MiB a body is compared to its last byte, and arrives whole", async () => {
  const endings = [];
  world.shop.route(
    "/big",
    async (request) => (endings.push((await request.text()).slice(3 * MIB - 1)), new Response()),
  );
  const send = async (last) => {
    const answer = await fetch("/big", { method: "POST", body: "a".repeat(3 * 2 ** 20) + last });
    return answer.headers.get("laneproof-code") ?? answer.status;
  };
  expect(await whileInFlight(send, "1", ["1", "2"])).toEqual(["DUPLICATE_EFFECT", 200, 200]);
  expect(endings).toEqual(["a2", "a1"]);
  expect((await readdir(world.stateDir)).filter((name) => name.startsWith("upload"))).toEqual([]);
});

test("a large form is the same under a new token, and the fields behind its file are judged", async () => {
  const send = async ([last, token, method]) => {
    const body = new FormData();
    body.append("csrf", token);
    body.append("file", new Blob(["a".repeat(2 * 2 ** 20), last]), "scan.pdf");
    body.append("_method", method);
    const answer = await fetch("/scans", { method: "POST", body });
    return answer.headers.get("laneproof-code") ?? answer.status;
  };
  const others = [
    ["1", "new", "put"],
    ["2", "old", "put"],
    ["3", "old", "delete"],
  ];
  const rules = [{ method: "DELETE", url: "*", effect: "deny" }];
  expect(await whileInFlight(send, ["1", "old", "put"], others, rules)).toEqual([
    "DUPLICATE_EFFECT",
    200,
    "EFFECT_DENIED",
    200,
  ]);
});
