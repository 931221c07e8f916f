import { once } from "node:events";
import { expect, test } from "vitest";
import { arrivals, onShop } from "../ledger/effects.harness.ts";
import { useHost } from "../host.harness.ts";
import { begin, deferred, startDoor, startSite } from "./door.harness.ts";

/** HPACK does not shorten this character. */
const HUGE = "]".repeat(70_000);
const world = useHost();

test("a URL too long for HTTP/2 fails, and a POST that shared its connection is not sent again", async () => {
  const [arrived, mayAnswer] = [deferred(), deferred()];
  world.shop.route("/save", async () => {
    arrived.resolve();
    await mayAnswer.promise;
    return new Response("saved");
  });
  const lane = await onShop(world);
  const get = (url) =>
    lane.page.evaluate(
      (to) =>
        fetch(to).then(
          ({ status }) => status,
          () => "failed",
        ),
      url,
    );
  const saved = lane.post("/save");
  await arrived.promise;
  expect(await get(`/?${HUGE}`)).toBe("failed");
  mayAnswer.resolve();
  expect([await saved, await lane.post("/save")]).not.toContain(200);
  expect([await get("/"), arrivals(world, "/save")]).toEqual([200, 1]);
});

async function waitingPost() {
  const [arrived, mayAnswer] = [deferred(), deferred()];
  const site = await startSite("h2", async (_request, response) => {
    arrived.resolve();
    await mayAnswer.promise;
    response.end("saved");
  });
  const door = await startDoor([site.origin]);
  const { upload, head } = await begin(door, site.origin, { method: "POST" });
  const { session } = upload.end("change");
  await arrived.promise;
  return { door, session, mayAnswer, head };
}

test("an answer that comes after its connection has ended in silence does not count as heard", async () => {
  const { door, session, mayAnswer } = await waitingPost();
  session.request({ ":path": `/?${HUGE}` }).on("error", () => {});
  await once(session, "goaway");
  mayAnswer.resolve();
  await expect.poll(() => door.outcomes).toEqual([{ kind: "answered", status: 200, heard: false }]);
});

test("an answer is heard after a request that was only refused for its many headers", async () => {
  const { door, session, mayAnswer, head } = await waitingPost();
  await once(session.request({ "x-many": Array(2100).fill("1") }), "error");
  mayAnswer.resolve();
  expect((await head).status).toBe(200);
  expect(door.outcomes).toEqual([{ kind: "answered", status: 200, heard: true }]);
});
