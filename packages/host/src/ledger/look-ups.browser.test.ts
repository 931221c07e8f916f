import { expect, test } from "vitest";
import { useHost } from "../host.harness.ts";
import { onShop } from "./effects.harness.ts";

const world = useHost();
const lookUp = { url: "/refunds?who={who}", from: "<ul>", to: "</ul>", find: "{who}" };
const rules = [{ name: "Add a refund", method: "POST", url: "/refunds", effect: "change", lookUp }];

/** A site whose list needs the lane's cookie, and which answers 500 and saves nothing for an amount of 0. */
async function onRefunds(declaration = { rules }) {
  const saved = [];
  world.shop.route("POST /refunds", async (request) => {
    const form = new URLSearchParams(await request.text());
    if (form.get("n") === "0") return new Response(null, { status: 500 });
    saved.push(form.get("who"));
    return new Response();
  });
  world.shop.route(
    "GET /refunds",
    (request) =>
      new Response(
        request.headers.get("cookie") === "user=ann"
          ? `${Math.random()}<ul>${saved.join("<li>")}</ul>`
          : "Sign in",
      ),
  );
  const lane = await onShop(world, declaration);
  await lane.page.evaluate(() => (document.cookie = "user=ann"));
  return { lane, saved };
}

test("a 500 that saved nothing is settled by the host, and the change can be made again", async () => {
  const { lane, saved } = await onRefunds();
  expect(await lane.post("/refunds", "who=Ann&n=0")).toBe(500);
  expect(await lane.effect({ state: "not-applied" })).toMatchObject({
    name: "Add a refund",
    decisions: [{ by: "look-up" }],
  });
  expect([await lane.post("/refunds", "who=Ann&n=5"), saved]).toEqual([200, ["Ann"]]);
});

test("a cut change that the host finds applied is not made again, and the next one is", async () => {
  const { lane, saved } = await onRefunds();
  const hold = world.receiver.hold({ method: "POST", path: "/refunds" }, "before-answer");
  const first = lane.post("/refunds", "who=Ann&n=5");
  (await hold.arrived()).cut();
  await first;
  await lane.effect({ state: "applied" });
  const tries = [];
  for (const body of ["who=Anne&n=5", "who=Ann&n=5", "who=Bob&n=5"])
    tries.push(await lane.post("/refunds", body));
  expect([tries, saved]).toEqual([
    ["DUPLICATE_EFFECT", "DUPLICATE_EFFECT", 200],
    ["Ann", "Bob"],
  ]);
});

test("a change that does not show, and may still be running, stays in doubt", async () => {
  const { lane } = await onRefunds();
  const hold = world.receiver.hold({ method: "POST", path: "/refunds" });
  const first = lane.post("/refunds", "who=Ann&n=5");
  const request = await hold.arrived();
  const after = world.receiver.journal().at(-1).seq;
  request.cut();
  await first;
  await world.receiver.waitFor({ kind: "answered", method: "GET", path: "/refunds", after });
  expect(await lane.post("/refunds", "who=Ann&n=5")).toBe("DUPLICATE_EFFECT");
  expect(await lane.effect({ state: "unknown" })).toMatchObject({
    fields: [
      { name: "who", value: "Ann" },
      { name: "n", value: "5" },
    ],
  });
});

test("a look-up reads nothing that the lane may not", async () => {
  const { lane } = await onRefunds({ rules: [{ method: "GET", url: "/refunds", effect: "deny" }, ...rules] });
  const after = world.receiver.journal().at(-1).seq;
  await lane.post("/refunds", "who=Ann&n=0");
  expect(await lane.post("/refunds", "who=Ann&n=5")).toBe("DUPLICATE_EFFECT");
  expect(world.receiver.journal({ method: "GET", path: "/refunds", after })).toEqual([]);
});

test("a text that any change of its kind would show does not make a failed one applied", async () => {
  const general = [{ ...rules[0], lookUp: { ...lookUp, find: "Ann" } }];
  const [{ lane: other }, { lane, saved }] = [await onRefunds({}), await onRefunds({ rules: general })];
  const hold = world.receiver.hold({ method: "POST", path: "/refunds" });
  const failed = lane.post("/refunds", "who=Ann&n=0");
  const request = await hold.arrived();
  await other.post("/refunds", "who=Ann&n=7");
  const looks = () => world.receiver.journal({ kind: "request", method: "GET", path: "/refunds" }).length;
  const before = looks();
  request.release();
  expect([await failed, saved]).toEqual([500, ["Ann"]]);
  // The host looks a second time only if the first look has left the doubt.
  await expect.poll(looks).toBeGreaterThan(before + 1);
  expect(await lane.effects()).toMatchObject([{ state: "unknown" }]);
});
