import { expect, test } from "vitest";
import { useHost } from "../host.harness.ts";

const world = useHost();
const MIB = 1024 * 1024;

/** Sends `first`, and while the receiver holds it, each of `others`. Gives their codes or statuses, then the first's. */
async function whileInFlight(send, first, others) {
  const { page } = await world.drive({ effects: "allow" });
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

test("above 1 MiB the method and URL alone are compared, and the body arrives whole", async () => {
  const sizes = [];
  world.shop.route("/big", async (request) => (sizes.push((await request.text()).length), new Response()));
  const send = async ([url, letter, size]) => {
    const answer = await fetch(url, { method: "POST", body: letter.repeat(size) });
    return answer.headers.get("laneproof-code") ?? answer.status;
  };
  const others = [
    ["/big", "b", MIB + 1],
    ["/big?part=2", "a", 3 * MIB],
    ["/big", "b", MIB],
  ];
  expect(await whileInFlight(send, ["/big", "a", 2 * MIB], others)).toEqual([
    "DUPLICATE_EFFECT",
    200,
    200,
    200,
  ]);
  expect(sizes).toEqual([3 * MIB, MIB, 2 * MIB]);
});
